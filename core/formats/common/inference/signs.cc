#include "core/formats/common/inference/signs.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/padded_buffer.h"
#include "core/base/text/json_scanner.h"
#include "core/base/text/number_text.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_text.h"
#include "core/formats/common/date_number.h"
#include "core/formats/common/value_text.h"

namespace millrace {
namespace {

using namespace sign;  // NOLINT(google-build-using-namespace): nearly every line here has one.

bool IsCode(std::string_view text) {
  constexpr size_t kFewestDigitsOfTelephone = 7;
  return IsZeroPadded(text) ||
         (absl::ConsumePrefix(&text, "+") && text.size() >= kFewestDigitsOfTelephone &&
          std::ranges::all_of(text, IsDigit));
}

// Digits, with perhaps a point among them, and no zero in front.
bool IsPlainNumber(std::string_view text) {
  const auto whole = static_cast<size_t>(std::ranges::find_if_not(text, IsDigit) - text.begin());
  if (whole == 0 || text.front() == '0') return false;
  text.remove_prefix(whole);
  return text.empty() ||
         (text.size() > 1 && text[0] == '.' && std::ranges::all_of(text.substr(1), IsDigit));
}

// Whatever its mark.
std::optional<double> ReadAnyNumber(std::string_view text, char decimal) {
  const ColumnSpec column{.type = Type::kNumber};
  const std::optional<double> number = ReadValue(text, column, decimal);
  return number ? number : ReadValue(text, column, kLikelyPoint);
}

Signs SignsOfMark(std::string_view text, char decimal) {
  if (decimal == '.' || decimal == ',') return 0;
  const DecimalClue clue = FindDecimalClue(text);
  if (clue.ambiguous)
    return ReadValue(text, {.type = Type::kNumber}, decimal) ? kMarkAssumed : kMarkInDoubt;
  if (clue.mark == kAuto) return 0;
  return clue.mark == ',' ? kShowsComma : kShowsPoint;
}

Signs SignsOfDigits(std::string_view text, char decimal) {
  const double number = ReadAnyNumber(text, decimal).value_or(0);
  // 1e30 is a measure, and not an id.
  const bool whole = text.find_first_of("eE") == std::string_view::npos;
  Signs signs = SignsOf(number, whole) | SignsOfMark(text, decimal);
  // The last integers of 64 bits round up to 2^63.
  if (std::abs(number) == 0x1p63 && ReadInteger(text, {.type = Type::kInteger}, decimal))
    signs &= ~kPast64Bits;
  return signs;
}

Signs SignsOfDayAndMonth(std::string_view text) {
  const bool day_first = ParseTime(text, DayAndMonthPattern(text, true)).has_value();
  const bool month_first = ParseTime(text, DayAndMonthPattern(text, false)).has_value();
  if (day_first == month_first) return 0;
  return day_first ? kNotMonthFirst : kNotDayFirst;
}

bool HasNanoseconds(std::string_view time) {
  constexpr size_t kHeldDigits = 6;
  const std::string_view fraction = time.substr(std::min(time.find('.'), time.size() - 1) + 1);
  return std::ranges::find_if_not(fraction, IsDigit) - fraction.begin() > ptrdiff_t{kHeldDigits};
}

Signs SignsOfTime(std::string_view text) {
  const std::optional<WrittenTime> time = WrittenTime::Read(text);
  const bool has_clock =
      absl::StrContains(text, ':') || (time && std::fmod(time->Clock(), kDayMs) != 0);
  return (has_clock ? kTimeOfDay : 0) | (time && time->offset_minutes ? kOffset : 0) |
         (HasNanoseconds(text) ? kFinerThanADate : 0);
}

}  // namespace

Look LookOf(std::string_view text, char decimal) {
  text = absl::StripAsciiWhitespace(text);
  // The search for a table's header asks this of thousands of fields, and most are soon settled.
  if (IsPlainNumber(text)) return Look::kNumber;
  if (SpellsMissing(text)) return Look::kMissing;
  if (IsCode(text)) return Look::kCode;
  if (ReadAnyNumber(text, decimal)) return Look::kNumber;
  if (ReadValue(text, {.type = Type::kBool}, decimal)) return Look::kBool;
  if (std::ranges::none_of(text, IsDigit)) return Look::kText;
  if (ParseTime(text) || HasAmbiguousZone(text)) return Look::kDate;
  return HasAmbiguousDayAndMonth(text) ? Look::kDayAndMonth : Look::kText;
}

Signs SignsOf(std::string_view text, char decimal) {
  text = absl::StripAsciiWhitespace(text);
  if (text.starts_with('{') || text.starts_with('[')) {
    if (!IsOneJsonValue(PaddedBuffer(text).view())) return kText;
    return absl::StripLeadingAsciiWhitespace(text.substr(1)).size() == 1 ? kBlank : kContainer;
  }
  const Look look = LookOf(text, decimal);
  const Signs signs = Signs{1} << static_cast<int>(look);
  switch (look) {
    case Look::kBool: return signs | (absl::EqualsIgnoreCase(text, "no") ? 0 : kNotNo);
    case Look::kNumber: return SignsOfDigits(text, decimal);
    case Look::kCode: return signs | (SignsOfDigits(text, decimal) & ~(kDigits | kAnyEpoch));
    case Look::kDate: return signs | SignsOfTime(text);
    case Look::kDayAndMonth:
      return signs | SignsOfDayAndMonth(text) | (absl::StrContains(text, ':') ? kTimeOfDay : 0);
    default: return signs;
  }
}

Signs SignsOf(double number, bool whole) {
  constexpr double kFirstSerial = 18'264;  // 1950
  constexpr double kLastSerial = 73'051;   // 2100
  if (number == 0) return kZero;
  const double size = whole ? std::abs(number) : 0;
  Signs signs = kNumber;
  if (number != std::floor(number) || (!whole && std::abs(number) >= 0x1p53)) signs |= kFraction;
  if (size >= 0x1p53) signs |= kPast53Bits;
  if (size >= 0x1p63) signs |= kPast64Bits;
  if (size >= 0x1p127) signs |= kPast128Bits;
  if (number != 1) signs |= kNotOneOrZero;
  const bool is_digits = number > 0 && number < 0x1p63 && number == std::floor(number);
  if (!is_digits || !CompactDate(static_cast<uint64_t>(number))) signs |= kNotCompactDate;
  if (number < kFirstSerial || number > kLastSerial) signs |= kNotSerialDate;
  if (const std::optional<DateUnit> unit = UnitOfTime(number)) {
    signs |= kSeconds << static_cast<int>(*unit);
    if (unit == DateUnit::kNanoseconds) signs |= kFinerThanADate;
  }
  return signs;
}

bool IsLossyAsNumber(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  constexpr size_t kSafeDigits = 15;
  return IsCode(text) ||
         (text.size() > kSafeDigits && !ReadValue(text, {.exact = true}, kLikelyPoint));
}

std::string DayAndMonthPattern(std::string_view text, bool day_first) {
  constexpr std::string_view kDigitsOnly = "0123456789";
  text = absl::StripAsciiWhitespace(text);
  const size_t first = std::min(text.find_first_not_of(kDigitsOnly), text.size());
  const std::string_view mark = text.substr(first, 1);
  const std::string_view year = text.substr(text.find(mark, first + 1) + 1);
  const bool short_year = year.substr(0, year.find_first_not_of(kDigitsOnly)).size() == 2;
  return absl::StrCat(day_first ? "%d" : "%m", mark, day_first ? "%m" : "%d", mark,
                      short_year ? "%y" : "%Y");
}

}  // namespace millrace

#include "core/formats/common/value_text.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/text/number_text.h"
#include "core/base/text/written_number.h"
#include "core/base/time/time_text.h"
#include "core/formats/common/date_number.h"

namespace millrace {
namespace {

constexpr std::string_view kMissingWords[] = {
    "",    "NA",  "N/A",    "NaN", "null", "-",    "--",   "---", "–",  "—", "None",
    "nil", "\\N", "(null)", "NaT", "<NA>", "-NaN", "n.a.", ".",   "..", "?", "undefined"};
constexpr std::string_view kTrueWords[] = {"true", "yes", "1"};
constexpr std::string_view kFalseWords[] = {"false", "no", "0"};
constexpr std::string_view kInfiniteWords[] = {"inf", "infinity", "∞"};

// As MySQL writes a date that it does not have.
constexpr std::string_view kZeroDates[] = {"0000-00-00", "0000-00-00 00:00:00"};

constexpr std::string_view kPaddedCode =
    "a code whose leading zeros a number would lose; make the column a category";

bool IsAnyOf(std::string_view text, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return text.size() == word.size() && absl::EqualsIgnoreCase(text, word);
  });
}

bool IsKnownMark(char decimal) { return decimal == '.' || decimal == ','; }

// Without its padding, and with ASCII for the full-width forms that East Asian keyboards type.
// The usual value has neither, and is not worth a call.
std::string_view Tidied(std::string_view text, std::string& scratch) {
  const auto is_plain = [](char c) { return c > ' ' && absl::ascii_isascii(c); };
  if (!text.empty() && is_plain(text.front()) && is_plain(text.back())) return text;
  constexpr std::string_view kFullWidth = "\xEF\xBC";  // U+FF00 to U+FF3F, in the order of ASCII.
  for (size_t at = text.find(kFullWidth); at != std::string_view::npos && at + 2 < text.size();
       at = text.find(kFullWidth)) {
    absl::StrAppend(&scratch, text.substr(0, at));
    scratch += static_cast<char>(' ' + (text[at + 2] & 0x3F));
    text.remove_prefix(at + 3);
  }
  return absl::StripAsciiWhitespace(scratch.empty() ? text : scratch.append(text));
}

// Reads `number` by the decimal mark. Returns why the column cannot take it, or nothing if it can.
std::string_view Settle(WrittenNumber& number, const ColumnSpec& column, char decimal) {
  if (!IsKnownMark(decimal) && IsKnownMark(column.decimal)) decimal = column.decimal;
  if (number.ambiguous) {
    if (decimal == kEitherMark || (decimal == kAuto && number.mark == ',')) return kAmbiguousMark;
    if (number.mark != (decimal == ',' ? ',' : '.')) number.TakeMarkAsSeparator();
  }
  if (column.exact && column.type != Type::kDate && number.is_integer()) {
    if (number.zero_padded) return kPaddedCode;
    if (column.type == Type::kNumber && number.leading.digits > uint64_t{1} << 53)
      return kUnsafeInteger;
  }
  return IsKnownMark(decimal) && number.mark == (decimal == '.' ? ',' : '.') ? kOtherMark : "";
}

ExactInteger ToInteger(const WrittenNumber& number) {
  const auto [digits, power, negative] = number.leading;
  if (power != 0 || digits >= kIntegerPowers[18]) return ExactInteger::FromText(number.Plain());
  const auto size = static_cast<int64_t>(digits);
  return {ExactInteger::State::kPresent, negative ? -size : size};
}

std::optional<double> ReadDate(std::string_view text, const ColumnSpec& column, char decimal) {
  if (!column.pattern.empty()) return ParseTime(text, column.pattern, column.zone);
  WrittenNumber number;
  if (!number.Read(text) || number.is_amount) return ParseTime(text, "", column.zone);
  if (!Settle(number, column, decimal).empty()) return std::nullopt;
  const double date = DateFromDigits(number.leading, column.unit);
  const bool is_clock = !column.zone.is_utc() && (column.unit == DateUnit::kSerial ||
                                                  CompactDateWithFraction(number.leading) == date);
  return is_clock ? column.zone.ToInstant(date) : date;
}

std::string_view WhyNotADate(std::string_view text, const ColumnSpec& column) {
  if (HasAmbiguousZone(text, column.pattern)) return kAmbiguousZone;
  if (!column.pattern.empty()) return "not a date in the column's pattern";
  return HasAmbiguousDayAndMonth(text) ? kNeedsPattern : "not a date";
}

}  // namespace

bool IsZeroPadded(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && std::ranges::all_of(text, IsDigit);
}

bool SpellsMissing(std::string_view text) { return IsAnyOf(text, kMissingWords); }

std::optional<double> ReadValue(std::string_view text, const ColumnSpec& column, char decimal) {
  std::string scratch;
  text = Tidied(text, scratch);
  if (column.type == Type::kBool) {
    if (IsAnyOf(text, kTrueWords)) return 1;
    if (IsAnyOf(text, kFalseWords)) return 0;
  } else if (column.type == Type::kDate) {
    if (const std::optional<double> date = ReadDate(text, column, decimal)) return date;
    if (IsAnyOf(text, kZeroDates)) return kMissing;
  } else if (WrittenNumber number; number.Read(text)) {
    if (Settle(number, column, decimal).empty()) return number.ToDouble();
  }
  return SpellsMissing(text) ? std::optional(kMissing) : std::nullopt;
}

std::optional<ExactInteger> ReadInteger(std::string_view text, const ColumnSpec& column,
                                        char decimal) {
  std::string scratch;
  text = Tidied(text, scratch);
  WrittenNumber number;
  if (!number.Read(text)) return SpellsMissing(text) ? std::optional(ExactInteger{}) : std::nullopt;
  if (!Settle(number, column, decimal).empty()) return std::nullopt;
  const ExactInteger integer = ToInteger(number);
  return integer.bad() ? std::nullopt : std::optional(integer);
}

std::optional<Int128> ReadHugeInteger(std::string_view text, const ColumnSpec& column,
                                      char decimal) {
  std::string scratch;
  WrittenNumber number;
  if (!number.Read(Tidied(text, scratch)) || !Settle(number, column, decimal).empty())
    return std::nullopt;
  const ExactInteger integer = ToInteger(number);
  if (integer.present()) return integer.value;
  return ExactHugeInteger(number.Plain());
}

std::string_view WhyUnreadable(std::string_view text, const ColumnSpec& column, char decimal) {
  std::string scratch;
  text = Tidied(text, scratch);
  // Among them is #N/A, which is a lookup that failed.
  if (text.starts_with('#') && (absl::StrContains("!?#", text.back()) || text == "#N/A"))
    return "a spreadsheet's error, which stands where a value should be";
  if (column.type == Type::kBool) return "not true, false, yes, no, 1 or 0";
  WrittenNumber number;
  const bool is_number = number.Read(text);
  if (column.type == Type::kDate && (!is_number || number.is_amount || !column.pattern.empty()))
    return WhyNotADate(text, column);
  if (!is_number) {
    const bool has_sign = text.starts_with('-') || text.starts_with('+');
    return IsAnyOf(text.substr(has_sign), kInfiniteWords) ? "infinite, and so not a number to count"
                                                          : "not a number";
  }
  if (const std::string_view fault = Settle(number, column, decimal); !fault.empty()) return fault;
  if (column.type == Type::kHugeInt) return "not a whole number of up to 128 bits";
  if (column.type == Type::kInteger && ToInteger(number).bad()) return ToInteger(number).reason();
  return number.ambiguous ? kAmbiguousMark : kOtherMark;
}

DecimalClue FindDecimalClue(std::string_view text) {
  std::string scratch;
  WrittenNumber number;
  return number.Read(Tidied(text, scratch)) ? DecimalClue{number.mark, number.ambiguous}
                                            : DecimalClue{};
}

}  // namespace millrace

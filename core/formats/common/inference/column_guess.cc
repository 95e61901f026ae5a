#include "core/formats/common/inference/column_guess.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/hash.h"
#include "core/base/text/number_text.h"
#include "core/base/time/time_text.h"
#include "core/formats/common/value_text.h"

namespace millrace {
namespace {

std::optional<double> ReadAs(Type type, std::string_view text, char decimal) {
  return ReadValue(text, {.type = type}, decimal);
}

bool LooksLikeTelephoneNumber(std::string_view text) {
  constexpr size_t kFewestDigits = 7;
  return absl::ConsumePrefix(&text, "+") && text.size() >= kFewestDigits &&
         std::ranges::all_of(text, IsDigit);
}

// Whether the last word of a name, in snake_case or camelCase, is one for a time.
// It may be followed by `unit`, but by no other.
bool NamesATime(std::string_view name, size_t unit) {
  std::string spaced;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && absl::ascii_isupper(name[i]) && absl::ascii_islower(name[i - 1])) spaced += ' ';
    spaced += absl::ascii_isalpha(name[i]) ? absl::ascii_tolower(name[i]) : ' ';
  }
  std::vector<std::string_view> words = absl::StrSplit(spaced, ' ', absl::SkipEmpty());
  constexpr std::string_view kLongUnits[] = {"sec", "milli", "micro", "nano"};
  const bool spelt_out = !words.empty() && words.back().starts_with(kLongUnits[unit]);
  if (words.size() > 1 && (words.back() == kUnitNames[unit] || words.back() == "utc" || spelt_out))
    words.pop_back();
  constexpr std::string_view kWords[] = {"t",  "ts",    "time", "timestamp", "date",    "datetime",
                                         "at", "epoch", "unix", "created",   "updated", "modified"};
  return !words.empty() && std::ranges::count(kWords, words.back()) != 0;
}

}  // namespace

Look LookOf(std::string_view text, char decimal) {
  text = absl::StripAsciiWhitespace(text);
  if (SpellsMissing(text)) return Look::kMissing;
  if (IsZeroPadded(text) || IsUnsafeInteger(text) || LooksLikeTelephoneNumber(text))
    return Look::kCode;
  if (ReadAs(Type::kNumber, text, decimal)) return Look::kNumber;
  if (ReadAs(Type::kBool, text, decimal)) return Look::kBool;
  if (ParseTime(text)) return Look::kDate;
  if (HasAmbiguousDayAndMonth(text)) return Look::kDayAndMonth;
  return LooksLikeGroupedNumber(text) ? Look::kGrouped : Look::kText;
}

void ColumnGuess::Observe(std::string_view text, char decimal) {
  const Look look = LookOf(text, decimal);
  ++counts_[static_cast<size_t>(look)];
  if (look == Look::kMissing) return;
  ++values_;
  hashes_.insert(HashText(text));
  if (look == Look::kBool) only_no_ &= absl::EqualsIgnoreCase(text, "no");
  if (look == Look::kDayAndMonth) day_and_month_dates_.emplace_back(text);
  if (look != Look::kNumber && look != Look::kCode) return;
  unsafe_integers_ |= IsUnsafeInteger(text);
  const std::optional<Int128> integer = ParseInteger(absl::StripAsciiWhitespace(text));
  fits_integer_ &= integer && FitsInt64(*integer);
  const double number = ReadAs(Type::kNumber, text, decimal).value_or(kMissing);
  number_hashes_.insert(HashNumber(number));
  NoteNumber(number);
}

void ColumnGuess::State(Type type, bool whole, size_t width) {
  stated_ = type;
  stated_whole_ = whole && type == Type::kNumber;
  may_be_unsafe_ = stated_whole_ && width >= sizeof(int64_t);
}

void ColumnGuess::ObserveNumber(double number) {
  if (IsMissing(number)) return;
  ++values_;
  unsafe_integers_ |= stated_whole_ && std::abs(number) >= 0x1p53;
  fits_integer_ &= stated_whole_ && std::abs(number) <= 0x1p63;
  if (stated_ == Type::kNumber || stated_ == Type::kInteger) NoteNumber(number);
}

void ColumnGuess::ObserveLabel(std::string_view text) {
  ++values_;
  hashes_.insert(HashText(text));
}

void ColumnGuess::NoteNumber(double number) {
  numbers_.Include(number);
  constexpr double kEarliestSeconds = 3e8;  // 1979
  constexpr double kLatestSeconds = 5e9;    // 2128
  double scale = 1;
  for (uint64_t& count : times_by_unit_) {
    count += number >= kEarliestSeconds * scale && number <= kLatestSeconds * scale;
    scale *= 1000;
  }
}

Type ColumnGuess::StringType() const {
  return values_ >= 100 && hashes_.size() >= values_ - (values_ / 20) ? Type::kText
                                                                      : Type::kCategory;
}

Type ColumnGuess::StatedTypeForUse(std::optional<Type> wanted) const {
  const Type stated = stated_.value_or(Type::kNumber);
  if (IsString(stated)) return StringType();
  if (stated == Type::kInteger && wanted && wanted != Type::kNumber) return *wanted;
  if (stated != Type::kNumber) return stated;
  if (!wanted) return unsafe_integers_ ? Type::kCategory : stated;
  return IsString(*wanted) && !stated_whole_ ? stated : *wanted;
}

Type ColumnGuess::LikeliestType() const {
  if (stated_) return StatedTypeForUse(std::nullopt);
  const auto prevails = [&](uint64_t count) {
    return count > 0 && count >= values_ - (values_ / 10);
  };
  if (prevails(Count(Look::kNumber) + Count(Look::kCode))) {
    // Milliseconds need no other evidence, since reading them as a date changes no value.
    const bool recent_ms =
        numbers_.min >= 1.4e12 && numbers_.max <= 2.2e12 && Count(Look::kCode) == 0;
    if (recent_ms || NamedAsTime()) return Type::kDate;
    if (Count(Look::kCode) == 0) return Type::kNumber;
  }
  if (prevails(Count(Look::kDate)) || (prevails(Count(Look::kDayAndMonth)) && DatePattern()))
    return Type::kDate;
  return prevails(Count(Look::kBool)) && !only_no_ ? Type::kBool : StringType();
}

Type ColumnGuess::TypeForSorting() const {
  if (stated_) return StatedTypeForUse(Type::kNumber);
  const auto most = [&](uint64_t count) { return 2 * count > values_; };
  if (most(Count(Look::kDate) + Count(Look::kDayAndMonth))) return Type::kDate;
  return TypeForUse(most(Count(Look::kNumber) + Count(Look::kGrouped))
                        ? std::optional(Type::kNumber)
                        : std::nullopt);
}

Type ColumnGuess::TypeForUse(std::optional<Type> wanted) const {
  if (stated_) return StatedTypeForUse(wanted);
  if (wanted == Type::kDate && TimeUnit()) return Type::kDate;
  // Nothing but its size says that this is a time, so it is shown as it was written.
  const bool bare = LikeliestType() == Type::kDate && TimeUnit() && !NamedAsTime();
  const Type likeliest = bare ? Type::kNumber : LikeliestType();
  if (!wanted) {
    const uint64_t digits = Count(Look::kNumber) + Count(Look::kCode);
    const uint64_t alike =
        std::max({digits, Count(Look::kDate), Count(Look::kDayAndMonth), Count(Look::kBool)});
    return alike == values_ ? likeliest : StringType();
  }
  if (values_ == 0) return *wanted;
  if (IsString(*wanted)) return likeliest == Type::kDate ? likeliest : StringType();
  if (*wanted == Type::kBool) {
    const bool ones_and_zeros =
        likeliest == Type::kNumber && numbers_.min >= 0 && numbers_.max <= 1 && hashes_.size() <= 2;
    return Count(Look::kBool) > 0 || ones_and_zeros ? Type::kBool : likeliest;
  }
  if (!IsString(likeliest)) return likeliest;
  const uint64_t numbers = Count(Look::kNumber) + Count(Look::kCode) + Count(Look::kGrouped);
  const uint64_t dates = Count(Look::kDate) + Count(Look::kDayAndMonth);
  if (numbers + dates == 0) return likeliest;
  return dates > numbers ? Type::kDate : Type::kNumber;
}

std::optional<size_t> ColumnGuess::TimeUnit() const {
  const auto* const commonest = std::ranges::max_element(times_by_unit_);
  if (*commonest == 0 || 2 * *commonest < values_) return std::nullopt;
  return commonest - times_by_unit_.begin();
}

bool ColumnGuess::NamedAsTime() const {
  const std::optional<size_t> unit = TimeUnit();
  return unit && times_by_unit_[*unit] >= values_ - (values_ / 10) && NamesATime(name_, *unit);
}

std::optional<std::string> ColumnGuess::DatePattern() const {
  std::vector<std::string> fitting;
  for (const std::string_view day : {"%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m.%d.%Y", "%d-%m-%Y",
                                     "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y"}) {
    for (const std::string_view clock : {"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"}) {
      std::string pattern = absl::StrCat(day, clock);
      const auto reads = [&](const std::string& text) {
        return ParseTime(text, pattern).has_value();
      };
      if (std::ranges::all_of(day_and_month_dates_, reads)) fitting.push_back(std::move(pattern));
    }
  }
  return fitting.size() == 1 ? std::optional(fitting.front()) : std::nullopt;
}

Json ColumnGuess::Declare(Type type) const {
  Json entry = Json::Object({{"type", TypeName(type)}});
  if (path_ != name_) entry.Add("path", path_);
  if (type == Type::kNumber && may_be_unsafe_) entry.Add("exact", true);
  if (type == Type::kDate) {
    if (const std::string_view unit = kUnitNames[TimeUnit().value_or(1)]; unit != "ms")
      entry.Add("unit", unit);
    const bool day_and_month = Count(Look::kDayAndMonth) > Count(Look::kDate);
    if (const auto pattern = day_and_month ? DatePattern() : std::nullopt)
      entry.Add("pattern", *pattern);
  }
  return entry.keys().size() == 1 ? Json(TypeName(type)) : entry;
}

}  // namespace millrace

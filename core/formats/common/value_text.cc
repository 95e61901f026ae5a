#include "core/formats/common/value_text.h"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/base/text/number_text.h"
#include "core/base/time/time_text.h"

namespace millrace {
namespace {

bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return absl::EqualsIgnoreCase(text, word); });
}

std::string WithPoint(std::string_view text) { return absl::StrReplaceAll(text, {{",", "."}}); }

std::optional<double> ReadNumber(std::string_view text, char decimal, int shift) {
  if (decimal == ',' && absl::StrContains(text, '.')) return std::nullopt;
  if (decimal == kEitherMark && FindDecimalClue(text).ambiguous) return std::nullopt;
  if (decimal == '.' || !absl::StrContains(text, ',')) return ParseNumber(text, shift);
  if (decimal == kAuto && FindDecimalClue(text).ambiguous) return std::nullopt;
  return ParseNumber(WithPoint(text), shift);
}

}  // namespace

bool IsZeroPadded(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && std::ranges::all_of(text, IsDigit);
}

bool SpellsMissing(std::string_view text) {
  return IsAnyOf(text, {"", "NA", "N/A", "NaN", "null", "-"});
}

std::optional<double> ReadValue(std::string_view text, const ColumnSpec& column, char decimal) {
  text = absl::StripAsciiWhitespace(text);
  if (SpellsMissing(text)) return kMissing;
  if (column.type == Type::kBool) {
    if (IsAnyOf(text, {"true", "yes", "1"})) return 1;
    return IsAnyOf(text, {"false", "no", "0"}) ? std::optional(0.0) : std::nullopt;
  }
  if (!column.pattern.empty()) return ParseTime(text, column.pattern);
  if (column.exact && (IsUnsafeInteger(text) || IsZeroPadded(text))) return std::nullopt;
  const std::optional<double> number = ReadNumber(text, decimal, column.unit_shift());
  return number || column.type != Type::kDate ? number : ParseTime(text);
}

std::optional<ExactInteger> ReadInteger(std::string_view text, const ColumnSpec& column,
                                        char decimal) {
  text = absl::StripAsciiWhitespace(text);
  if (SpellsMissing(text)) return ExactInteger{};
  if ((column.exact && IsZeroPadded(text)) || !ReadNumber(text, decimal, 0)) return std::nullopt;
  const ExactInteger integer = ExactInteger::FromText(WithPoint(text));
  return integer.bad() ? std::nullopt : std::optional(integer);
}

std::string_view WhyUnreadable(std::string_view text, const ColumnSpec& column) {
  text = absl::StripAsciiWhitespace(text);
  if (column.type == Type::kBool) return "not true, false, yes, no, 1 or 0";
  if (!column.pattern.empty()) return "not a date in the column's pattern";
  if (column.type == Type::kDate) {
    return HasAmbiguousDayAndMonth(text) ? kNeedsPattern : "not a date";
  }
  const DecimalClue clue = FindDecimalClue(text);
  if (column.type != Type::kInteger) {
    if (IsUnsafeInteger(text)) return kUnsafeInteger;
  } else if (const std::string number = WithPoint(text);
             ParseNumber(number) && (!clue.ambiguous || clue.mark != ',')) {
    if (const ExactInteger integer = ExactInteger::FromText(number); integer.bad())
      return integer.reason();
  }
  if (IsZeroPadded(text))
    return "a code whose leading zeros a number would lose; make the column a category";
  if (clue.ambiguous) return kAmbiguousMark;
  if (clue.mark != kAuto) return kOtherMark;
  return LooksLikeGroupedNumber(text) ? "not a number: separators of thousands are not read"
                                      : "not a number";
}

bool LooksLikeGroupedNumber(std::string_view text) {
  const std::string bare = absl::StrReplaceAll(
      text, {{",", ""}, {".", ""}, {" ", ""}, {"\u00A0", ""}, {"\u202F", ""}, {"'", ""}});
  return std::ranges::count(text, '.') < 3 && ParseNumber(bare);  // Three points make an address.
}

DecimalClue FindDecimalClue(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const size_t mark = text.find_first_of(".,");
  if (mark == std::string_view::npos || !ParseNumber(WithPoint(text))) return {};
  const std::string_view whole = text.substr(0, mark).substr(text.find_first_not_of("+-"));
  const std::string_view fraction = text.substr(mark + 1);
  return {text[mark], !whole.empty() && whole.size() <= 3 && whole[0] != '0' &&
                          fraction.size() == 3 && std::ranges::all_of(fraction, IsDigit)};
}

}  // namespace millrace

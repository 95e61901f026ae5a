#include "native/cli/value_format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "core/base/calendar.h"
#include "core/base/number_text.h"
#include "core/base/utf8.h"

namespace millrace {
namespace {

using Range = std::pair<char32_t, char32_t>;

// Overrides and isolates of writing direction, and separators of lines.
constexpr Range kReordering[] = {{0x2028, 0x202E}, {0x2066, 0x2069}};

constexpr Range kZeroWidth[] = {
    {0x0300, 0x036F}, {0x200B, 0x200F}, {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF}};

// The main blocks of East Asian scripts and of emoji.
constexpr Range kDoubleWidth[] = {{0x1100, 0x115F}, {0x2E80, 0xA4CF},   {0xAC00, 0xD7A3},
                                  {0xF900, 0xFAFF}, {0xFE30, 0xFE6F},   {0xFF00, 0xFF60},
                                  {0xFFE0, 0xFFE6}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}};

bool IsIn(char32_t character, std::span<const Range> ranges) {
  return std::ranges::any_of(ranges, [&](const Range& range) {
    return character >= range.first && character <= range.second;
  });
}

}  // namespace

std::string FormatNumber(double number) {
  if (std::isinf(number)) return number > 0 ? "1e999" : "-1e999";
  const double magnitude = std::abs(number);
  const bool plain = magnitude == 0 || (magnitude >= 1e-6 && magnitude < 1e21);
  std::array<char, 48> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), number,
                        plain ? std::chars_format::fixed : std::chars_format::scientific)
              .ptr};
}

std::string FormatDate(double ms) {
  if (!DayOf(ms)) return FormatNumber(ms);
  const double whole = std::floor(ms);
  const absl::Time time = absl::FromUnixMillis(static_cast<int64_t>(whole)) +
                          absl::Microseconds(std::llround((ms - whole) * 1000));
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ", time, absl::UTCTimeZone());
}

std::string ForTerminal(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const char32_t character = TakeCharacter(text);
    if (character == '\n' || character == '\t') {
      shown += character == '\n' ? "\\n" : "\\t";
    } else if (IsControl(character) || IsIn(character, kReordering)) {
      absl::StrAppend(&shown, "\\u", absl::Hex(uint32_t{character}, absl::kZeroPad4));
    } else {
      AppendUtf8(character, shown);
    }
  }
  return shown;
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const char32_t character = TakeCharacter(text);
    width += 1 + IsIn(character, kDoubleWidth) - IsIn(character, kZeroWidth);
  }
  return width;
}

std::string CsvText(std::string_view text) {
  const std::string_view start = text.substr(std::min(text.find_first_not_of(' '), text.size()), 1);
  const bool formula = start.find_first_of("=+-@\t\r") == 0 && !ParseNumber(text);
  std::string field = absl::StrCat(formula ? "'" : "", text);
  // Where another mark is the delimiter, what follows it would start a cell.
  if (!text.empty() && field.find_first_of(",;\t\"\r\n") == std::string::npos) return field;
  return absl::StrCat("\"", absl::StrReplaceAll(field, {{"\"", "\"\""}}), "\"");
}

}  // namespace millrace

#include "native/base/terminal_text.h"

#include <algorithm>
#include <cstdio>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/text/utf8.h"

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

void Log(std::string_view line) {
  std::fputs(absl::StrCat("millrace: ", ForTerminal(line), "\n").c_str(), stderr);
}

}  // namespace millrace

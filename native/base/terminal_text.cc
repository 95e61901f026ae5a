#include "native/base/terminal_text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdio>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

using Range = std::pair<char32_t, char32_t>;

// Overrides and isolates of writing direction, and separators of lines.
constexpr Range kReordering[] = {{0x2028, 0x202E}, {0x2066, 0x2069}};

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
  while (!text.empty())
    width += utf8proc_charwidth(static_cast<utf8proc_int32_t>(TakeCharacter(text)));
  return width;
}

void Log(std::string_view line) {
  std::fputs(absl::StrCat("millrace: ", ForTerminal(line), "\n").c_str(), stderr);
}

void LogFailure(const absl::Status& failure) {
  const std::vector<std::string_view> lines = absl::StrSplit(failure.message(), '\n');
  if (lines.size() < 3 || !lines.back().ends_with('^')) return Log(failure.message());
  const std::string_view sql = lines.end()[-2];
  const std::string_view before =
      sql.substr(0, sql.size() - DropCharacters(sql, lines.back().size() - 1).size());
  Log(absl::StrJoin(lines.begin(), lines.end() - 2, "\n"));
  const std::string indent(DisplayWidth(ForTerminal(before)), ' ');
  std::fputs(absl::StrCat(ForTerminal(sql), "\n", indent, "^\n").c_str(), stderr);
}

}  // namespace millrace

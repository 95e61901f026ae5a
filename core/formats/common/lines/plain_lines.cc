#include "core/formats/common/lines/plain_lines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/simd/byte_kernels.h"
#include "core/formats/common/lines/line_text.h"

namespace millrace {
namespace {

constexpr char kEscape = '\x1B';

// The length of the code that starts `text`, such as ESC [1;31m, or 0 if it is not one.
size_t MeasureColour(std::string_view text) {
  const size_t last =
      text.starts_with("\x1B[") ? text.find_first_not_of("0123456789;", 2) : text.size();
  return last < text.size() && (text[last] == 'm' || text[last] == 'K') ? last + 1 : 0;
}

bool IsOfStackTrace(std::string_view line) {
  constexpr std::string_view kLeads[] = {"Caused by: ", "Traceback (most recent",
                                         "During handling of the above", "The above exception was"};
  if (!absl::ascii_isalpha(line.front())) return false;
  const std::string_view name(line.begin(), std::ranges::find_if_not(line, [](char c) {
                                return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '$';
                              }));
  const std::string_view rest = line.substr(name.size());
  // By itself, Error is a level.
  const bool names_exception = name.ends_with("Exception") || name.substr(1).ends_with("Error");
  return (names_exception && (rest.empty() || rest.starts_with(':') || rest.starts_with('\r'))) ||
         std::ranges::any_of(kLeads, [&](std::string_view lead) { return line.starts_with(lead); });
}

}  // namespace

void AppendPlainLines(std::string_view text, PaddedBuffer& out) {
  char* const start = out.Reserve(text.size());
  char* next = start;
  while (true) {
    const std::string_view run(
        text.begin(), std::ranges::find_if(text, [](char c) { return c == '\r' || c == kEscape; }));
    next = std::ranges::copy(run, next).out;
    text.remove_prefix(run.size());
    if (text.empty()) return out.Commit(next - start);
    const size_t colour = MeasureColour(text);
    if (colour == 0 && !text.starts_with("\r\n")) *next++ = text.front() == '\r' ? '\n' : kEscape;
    text.remove_prefix(std::max<size_t>(colour, 1));
  }
}

std::string_view PlainLines(std::string_view text, PaddedBuffer& scratch) {
  const char* const end = text.data() + text.size();
  if (FindEither(text.data(), end, '\r', kEscape) == end) return text;
  scratch.Clear();
  AppendPlainLines(text, scratch);
  return scratch.view();
}

bool MayContinueEntry(std::string_view line) {
  if (!line.empty() && IsDigit(line.front())) return false;
  PaddedBuffer plain;
  if (absl::StrContains(line, kEscape)) {
    AppendPlainLines(line, plain);
    line = plain.view().substr(0, plain.view().find('\n'));
  }
  return line.empty() || StartsContinuation(line.front()) || IsOfStackTrace(line);
}

}  // namespace millrace

#include "core/base/text/json_scanner.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/base/text/number_text.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

// Removes four hexadecimal digits and returns their value.
char32_t TakeCodeUnit(std::string_view& text) {
  char32_t unit = 0;
  for (const char digit : text.substr(0, 4)) {
    unit = (unit * 16) + (IsDigit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
  }
  text.remove_prefix(4);
  return unit;
}

// `text` starts just after "\u".
char32_t TakeEscapedCharacter(std::string_view& text) {
  const char32_t unit = TakeCodeUnit(text);
  if (IsHighSurrogate(unit) && text.starts_with("\\u")) {
    std::string_view rest = text.substr(2);
    if (const char32_t low = TakeCodeUnit(rest); IsLowSurrogate(low)) {
      text = rest;
      return JoinSurrogates(unit, low);
    }
  }
  return IsHighSurrogate(unit) || IsLowSurrogate(unit) ? kReplacementCharacter : unit;
}

// Null unless there is at least one.
const char* SkipDigits(const char* p) {
  uint64_t unused = 0;
  const char* end = AppendDigits(p, unused);
  return end == p ? nullptr : end;
}

}  // namespace

std::string_view JsonToken::Unescaped(std::string& scratch) const {
  std::string_view rest = text.substr(1, text.size() - 2);
  const char* stop = JsonScanner::NextStringStop(rest.data());

  scratch.clear();
  for (; *stop == '\\'; stop = JsonScanner::NextStringStop(rest.data())) {
    scratch.append(rest.data(), stop);
    rest.remove_prefix(stop + 2 - rest.data());
    if (stop[1] == 'u') {
      AppendUtf8(TakeEscapedCharacter(rest), scratch);
    } else {
      scratch += JsonEscapeOf(stop[1]);
    }
  }
  return scratch.append(rest);
}

const char* JsonScanner::SkipEscapedString(const char* stop) {
  for (; *stop == '\\'; stop = NextStringStop(stop)) {
    if (stop[1] == 'u' && std::all_of(stop + 2, stop + 6, absl::ascii_isxdigit)) {
      stop += 6;
    } else if (JsonEscapeOf(stop[1]) != 0) {
      stop += 2;
    } else {
      return Fail("a string has a bad escape");
    }
  }
  return *stop == '"' ? stop + 1 : Fail("a string is not closed, or holds a control character");
}

const char* JsonScanner::SkipNumber(const char* p) {
  const char* start = p;
  p += *p == '-';
  p = *p == '0' ? p + 1 : SkipDigits(p);
  if (p != nullptr && *p == '.') p = SkipDigits(p + 1);
  if (p != nullptr && (*p | 0x20) == 'e') p = SkipDigits(p + 1 + (p[1] == '+' || p[1] == '-'));
  return p != nullptr ? p : SkipNonFinite(start);
}

const char* JsonScanner::SkipNonFinite(const char* p) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (!strict_ && std::string_view(p, word.size()) == word) return p + word.size();
  }
  return Fail("expected a value");
}

const char* JsonScanner::SkipOther(const char* p, int depth) {
  const auto literal = [&](std::string_view word) {
    return std::string_view(p, word.size()) == word ? p + word.size() : Fail("expected a value");
  };
  switch (*p) {
    case '{':
      return ReadObject(p, depth,
                        [&](JsonToken, const char* value) { return SkipValue(value, depth + 1); });
    case '[':
      return ReadArray(p, depth, [&](const char* value) { return SkipValue(value, depth + 1); });
    case 't': return literal("true");
    case 'f': return literal("false");
    case 'n': return literal("null");
    default: return SkipNumber(p);
  }
}

bool IsOneJsonValue(std::string_view text) {
  JsonScanner scanner(/*single_line=*/false);
  const char* end = scanner.SkipValue(scanner.SkipSpace(text.data()), 0);
  return end != nullptr && scanner.SkipSpace(end) == text.data() + text.size();
}

}  // namespace millrace

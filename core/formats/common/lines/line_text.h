// Small steps through lines of text.

#pragma once

#include <algorithm>
#include <string_view>

#include "core/base/simd/byte_probe.h"
#include "core/base/text/number_text.h"

namespace millrace {

// Removes the first of some whole, padded lines, and returns it without its line feed.
inline std::string_view TakeLine(std::string_view& lines) {
  const std::string_view line(lines.data(), FindAnyOf(lines.data(), '\n'));
  lines.remove_prefix(line.size() + 1);
  return line;
}

// Removes and returns what comes before the first space, which goes too.
inline std::string_view TakeWord(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

// Whether a line that starts with `c` is indented or blank, and so may belong to the one before.
inline bool StartsContinuation(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

// Whether `text` starts as `shape` does, in which a 0 stands for any digit and a ? for anything.
inline bool HasShape(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::ranges::equal(shape, text.substr(0, shape.size()), [](char wanted, char c) {
           return wanted == '0' ? IsDigit(c) : wanted == '?' || wanted == c;
         });
}

// Where the minutes of the first time of day are, with the colon before them, or npos.
inline size_t FindClock(std::string_view text) {
  size_t colon = text.find(':', 1);
  while (colon != std::string_view::npos && !HasShape(text.substr(colon - 1), "0:00:00"))
    colon = text.find(':', colon + 1);
  return colon;
}

}  // namespace millrace

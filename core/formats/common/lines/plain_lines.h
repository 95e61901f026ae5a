#pragma once

#include <string_view>

#include "core/base/padded_buffer.h"

namespace millrace {

// Appends `text` without a terminal's colour codes, and with a line feed for each line end.
void AppendPlainLines(std::string_view text, PaddedBuffer& out);

// Gives padded `text` so, which is in `scratch` if it had to change.
std::string_view PlainLines(std::string_view text, PaddedBuffer& scratch);

// Whether `line` may belong to the entry before it: it is indented or blank, or it is one of
// the lines of a stack trace that are not.
bool MayContinueEntry(std::string_view line);

}  // namespace millrace

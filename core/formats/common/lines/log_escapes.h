#pragma once

#include <string_view>

#include "core/base/padded_buffer.h"

namespace millrace {

// Undoes the escapes that servers and loggers write: \xHH, \uHHHH, and a backslash before a quote,
// another backslash, n, r or t. If that would not give UTF-8, the text stays as it is.
//
// The result is appended to `out`, and is no longer than `text`.
std::string_view AppendUnescaped(std::string_view text, PaddedBuffer& out);

}  // namespace millrace

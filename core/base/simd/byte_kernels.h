// Scans of long text on the widest vectors that the processor has. All of them
// may read up to kPaddingBytes past `end`, and return `end` for "none".

#pragma once

#include <cstddef>
#include <string_view>

namespace millrace {

// The first byte that is `a` or `b`.
const char* FindEither(const char* p, const char* end, char a, char b);

inline const char* FindByte(const char* p, const char* end, char byte) {
  return FindEither(p, end, byte, byte);
}

// The last byte that is `a` or `b`, or null.
const char* FindLastEither(const char* begin, const char* end, char a, char b);

// The start of the first sequence that is not UTF-8.
const char* FindInvalidUtf8(const char* p, const char* end);

inline bool IsUtf8(std::string_view text) {
  const char* end = text.data() + text.size();
  return FindInvalidUtf8(text.data(), end) == end;
}

// The first quote, backslash or control character. Zero padding counts as one.
const char* FindStringStop(const char* p);

// Lists all of those, and perhaps some of the padding's, and returns the end of the list. `out`
// needs room for one to each byte, and twice kPaddingBytes more.
const char** ListStringStops(const char* p, const char* end, const char** out);

// Lists the first line feeds, up to `most`, and counts them. `out` needs room for twice
// kPaddingBytes more. It is quicker if told whether there are often more than two in 64 bytes.
size_t ListLineFeeds(const char* p, const char* end, size_t most, bool are_dense, const char** out);

// Counts LF, CRLF and lone CR, each once.
size_t CountLineEnds(const char* p, const char* end);

}  // namespace millrace

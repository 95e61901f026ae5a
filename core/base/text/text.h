// Quoting and lists of words, mostly for messages.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace millrace {

// The start of `text` as valid UTF-8, ending in "…" if it had to be cut.
std::string Excerpt(std::string_view text, size_t max_bytes);

// All of it, likewise.
inline std::string ToValidUtf8(std::string_view text) { return Excerpt(text, SIZE_MAX); }

// A short excerpt in quotes.
std::string Quoted(std::string_view text);

// The first few names, quoted, with commas between.
std::string QuotedList(std::span<const std::string> names);

// As in "a, b or c".
std::string Alternatives(std::span<const std::string> names);

// `words` has spaces between them.
bool IsAmong(std::string_view word, std::string_view words);

}  // namespace millrace

// Helpers for the wording of messages.

#pragma once

#include <span>
#include <string>
#include <string_view>

namespace millrace {

// The start of `text` as valid UTF-8, ending in "…" if it had to be cut.
std::string Excerpt(std::string_view text, size_t max_bytes);

// A short excerpt in quotes.
std::string Quoted(std::string_view text);

// The first few names, quoted, with commas between.
std::string QuotedList(std::span<const std::string> names);

// The one of `known` that `name` is a slip for, or another word for. Null if there is none.
const std::string* FindMeant(std::string_view name, std::span<const std::string> known);

// Continues a message about an unknown `name`: suggests the one of `known` that was meant or, if
// there is none, lists them.
std::string Suggest(std::string_view name, std::span<const std::string> known);

}  // namespace millrace

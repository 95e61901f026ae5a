// What a misspelt name was meant to be.

#pragma once

#include <span>
#include <string>
#include <string_view>

namespace millrace {

// The one of `known` that `name` is a slip for, or another word for. Null if there is none.
const std::string* FindMeant(std::string_view name, std::span<const std::string> known);

// Continues a message about an unknown `name`: suggests the one of `known` that was meant or, if
// there is none, lists them.
std::string Suggest(std::string_view name, std::span<const std::string> known);

}  // namespace millrace

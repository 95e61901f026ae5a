#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millrace {

// The field in which journald writes an array of bytes, where text has control characters.
inline constexpr std::string_view kJournalMessage = "MESSAGE";

// Nothing unless the valid JSON `value` is an array of numbers that are all bytes. Those that are
// not UTF-8 become U+FFFD.
std::optional<std::string> TextOfByteArray(std::string_view value);

}  // namespace millrace

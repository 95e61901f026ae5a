#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace millrace {

struct Token {
  enum class Kind : uint8_t { kNumber, kString, kWord, kQuotedName, kParameter, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  size_t offset = 0;
  std::string text;  // Without quotes, escapes or the "$".
};

// A word may be a whole path, such as a.b[0], [2][1] or @timestamp. The last token is kEnd.
absl::StatusOr<std::vector<Token>> Lex(std::string_view source);

// The whole of a name such as x-request-id, which is read as a subtraction, given where one of its
// words starts. Empty if that word is not joined to another by a hyphen.
std::string_view HyphenatedNameAt(std::string_view source, size_t offset);

}  // namespace millrace

#pragma once

#include <openssl/crypto.h>

#include <optional>
#include <string>
#include <string_view>

namespace millrace {

// In a time that does not tell how much of it was right.
inline bool IsToken(std::string_view given, const std::optional<std::string>& token) {
  return token && given.size() == token->size() &&
         CRYPTO_memcmp(given.data(), token->data(), given.size()) == 0;
}

}  // namespace millrace

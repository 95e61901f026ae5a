// What a NATS server sends.

#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "core/base/status.h"

namespace millrace {

// Removes the start of `text`, up to and with the next `separator`, and gives it without that.
inline std::string_view TakeToken(std::string_view& text, char separator) {
  const std::string_view token = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(token.size() + 1, text.size()));
  return token;
}

// Whether it is all digits, and they fit.
template <typename Integer>
bool ReadWhole(std::string_view text, Integer& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

// It is a view of the bytes that it was read from.
struct NatsMessage {
  // The number on the first line of its headers, such as 503, or else 0.
  int status() const;

  // Empty if it has no such header.
  std::string_view Header(std::string_view name) const;

  uint64_t subscription = 0;
  std::string_view subject;
  std::string_view reply;
  std::string_view headers;
  std::string_view body;
};

struct NatsPacket {
  enum class Kind : uint8_t { kMessage, kInfo, kPing, kPong, kOk, kError };

  // Reads the one that `bytes` start with. Its `size` is 0 if it is not all there.
  static absl::StatusOr<NatsPacket> Parse(std::string_view bytes);

  Kind kind = Kind::kOk;
  size_t size = 0;
  std::string_view text;  // What follows INFO or -ERR.
  NatsMessage message;
};

}  // namespace millrace

// Who may ask what.

#pragma once

#include <string>

#include "native/server/http/exchange.h"

namespace millrace {

enum class Access : uint8_t {
  kNone,
  kRead,     // Samples, addresses and the messages of errors are redacted.
  kInspect,  // They are not.
  kWrite,
};

// Refuses a Host that is not this machine's, which is how a foreign name that has been pointed
// at it shows, and an Origin that is neither this server's own nor allowed.
absl::Status CheckHostAndOrigin(const HttpExchange& exchange, const Config& config);

// By the bearer header, or by the subprotocol that carries a token.
Access AccessOf(const HttpExchange& exchange, const Config& config);

// That subprotocol, which a browser requires the server to agree to; or empty.
std::string TokenProtocol(const HttpExchange& exchange);

// Fails unless it is kWrite.
absl::Status CheckMayWrite(Access access);

}  // namespace millrace

#pragma once

#include "core/base/json.h"
#include "core/base/status.h"

namespace millrace {

// A page cannot set a header on a WebSocket, so a token goes as a subprotocol: this, and then
// the token in base64url.
inline constexpr std::string_view kTokenProtocolPrefix = "millrace.token.";

// Checks what connect() was given, and returns it in the form that hosts use:
// with a `kind` of "websocket", "http", "tcp", "path" or "file", defaults filled
// in, headers' names in lower case, and durations in milliseconds. For a `binary` feed over a
// socket, `endMark` says whether that mark is "final" or even "required", in a format that ends so.
//
// A host replaces what JSON cannot hold, a Blob or a binary message, with true.
absl::StatusOr<Json> CheckTarget(const Json& target, bool binary);

// For a feed whose mark is "required", and that closes without it.
inline absl::Status MissingEndMark() {
  return ConnectFailed("the feed closed without its end mark");
}

}  // namespace millrace

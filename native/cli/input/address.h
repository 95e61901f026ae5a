#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "native/net/endpoint.h"
#include "native/cli/query_options.h"

namespace millrace {

// A source as it was typed, checked, with the options that concern it.
struct Address {
  enum class Kind : uint8_t { kFile, kFollowedFile, kTcp, kListen, kWebSocket, kHttp };

  struct ServerWindow {
    std::string server;
    std::string stream;
    std::string window;
    std::optional<std::string> token;
  };

  // No source at all is standard input.
  static absl::StatusOr<std::vector<Address>> ParseAll(const QueryOptions& options);

  // It has no end of its own.
  bool endless() const { return kind == Kind::kFollowedFile || kind == Kind::kListen; }

  // `status`, with this source's name before its message.
  absl::Status About(const absl::Status& status) const;

  Kind kind = Kind::kFile;
  std::string text;
  std::string name;  // For messages: without any query or credentials.
  Json target;       // Of what is connected to, from CheckFeedTarget().
  Endpoint endpoint;
  std::optional<ServerWindow> window;  // If it is the address of one.
};

}  // namespace millrace

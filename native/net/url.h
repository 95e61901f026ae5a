#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"
#include "native/base/endpoint.h"

namespace millrace {

// An address of HTTP or of a WebSocket. No message about one shows its query or credentials.
struct Url {
  static absl::StatusOr<Url> Parse(std::string_view text);

  // Where a redirect from here to `location` leads.
  absl::StatusOr<Url> Follow(std::string_view location) const;

  bool secure() const { return endpoint.scheme == "https" || endpoint.scheme == "wss"; }
  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  std::string Shown() const { return absl::StrCat(endpoint.scheme, "://", authority, path()); }

  Endpoint endpoint;
  std::string authority;    // As the Host header has it.
  std::string target;       // The path and any query.
  std::string credentials;  // "user:password", or empty.
};

// A '%' that starts no escape stays as it is.
std::string PercentDecode(std::string_view text);

}  // namespace millrace

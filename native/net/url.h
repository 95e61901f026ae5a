#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "native/net/endpoint.h"

namespace millrace {

// An address of HTTP or of a WebSocket. No message about one shows its query or credentials.
struct Url {
  // The path and the query may hold anything. They are sent as typed, except for what a request
  // line cannot hold.
  static absl::StatusOr<Url> Parse(std::string_view text);

  // Where a redirect from here to `location` leads, by RFC 3986.
  absl::StatusOr<Url> Follow(std::string_view location) const;

  bool secure() const { return endpoint.scheme == "https" || endpoint.scheme == "wss"; }
  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  std::string Shown() const { return absl::StrCat(endpoint.scheme, "://", authority, path()); }

  Endpoint endpoint;
  std::string authority;    // As the Host header has it.
  std::string target;       // The path and any query.
  std::string credentials;  // "user:password", or empty.
};

// So that it can stand anywhere in an address.
std::string PercentEncoded(std::string_view text);

// What a request asks for, decoded. A '%' that starts no escape stands for itself.
struct RequestTarget {
  static RequestTarget Parse(std::string_view text);

  std::vector<std::string> segments;  // At least one, which for "/" is empty.
  std::vector<std::pair<std::string, std::string>> parameters;
};

}  // namespace millrace

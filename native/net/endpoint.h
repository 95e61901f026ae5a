#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"

namespace millrace {

// SCHEME://HOST:PORT.
struct Endpoint {
  static absl::StatusOr<Endpoint> Parse(std::string_view address);
  std::string ToString() const;

  std::string scheme;
  std::string host;
  std::string port;
};

// `host` is a name or an address, without brackets.
bool IsLoopback(std::string_view host);

}  // namespace millrace

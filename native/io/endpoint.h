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

}  // namespace millrace

// The way that a request takes: through a proxy, and on through redirects.

#pragma once

#include <string>
#include <string_view>

#include "core/base/json.h"

namespace millrace {

// The address of the proxy through which TLS reaches `host`, or empty if it goes directly.
// `environment` is an object, of which HTTPS_PROXY and NO_PROXY are read, in lower case first.
absl::StatusOr<std::string> ProxyFor(std::string_view host, std::string_view port,
                                     const Json& environment);

bool IsRedirect(int status);

// The `headers` and `protocols` of `target` that may go on from one origin to the next, at the
// `count`th redirect. An origin is SCHEME://HOST[:PORT], and each host spells all alike. A failure
// is final.
absl::StatusOr<Json> Redirected(const Json& target, std::string_view from, std::string_view to,
                                int count);

}  // namespace millrace

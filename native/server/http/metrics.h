#pragma once

#include <string>

#include "native/server/http/exchange.h"
#include "native/server/services.h"

namespace millrace {

// In Prometheus's text format.
Task<std::string> ComposeMetrics(Services& services, const Traffic& traffic, bool redacted);

}  // namespace millrace

#pragma once

#include <string>

#include "native/server/services.h"
#include "native/server/web/exchange.h"

namespace millrace {

// In Prometheus's text format.
Task<std::string> ComposeMetrics(Services& services, const Traffic& traffic);

}  // namespace millrace

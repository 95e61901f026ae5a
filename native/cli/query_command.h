#pragma once

#include <cstdint>

#include "native/cli/query_options.h"

namespace millrace {

enum ExitStatus : uint8_t { kDone = 0, kFailed = 1, kWrongUsage = 2 };

// Runs `millrace query`: results to standard output, all else to standard error.
ExitStatus RunQueryCommand(QueryOptions options);

}  // namespace millrace

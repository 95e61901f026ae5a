#pragma once

#include <cstdint>

#include "native/cli/printer.h"
#include "native/cli/query_options.h"

namespace millrace {

enum ExitStatus : uint8_t { kDone = 0, kFailed = 1, kWrongUsage = 2 };

// Runs `millrace query`: results to standard output, all else to standard error.
ExitStatus RunQueryCommand(const QueryOptions& options);

// The same, with the results to `printer`.
ExitStatus RunQuery(QueryOptions options, Printer& printer);

// Tells of a failure, unless it is only that the output was closed.
ExitStatus Fail(const absl::Status& failure);

}  // namespace millrace

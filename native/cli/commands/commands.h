// The commands that read sources. Results go to standard output, and all else to standard error.

#pragma once

#include "native/cli/exit_status.h"
#include "native/cli/output/printer.h"
#include "native/cli/query_options.h"

namespace millrace {

ExitStatus RunQueryCommand(const QueryOptions& options);
ExitStatus RunWatchCommand(const QueryOptions& options, const WatchOptions& watching);
ExitStatus RunSqlCommand(const QueryOptions& options, const SqlOptions& sql);
ExitStatus RunSqlWatchCommand(const QueryOptions& options, const SqlOptions& sql);
ExitStatus RunFunctionsCommand(const QueryOptions& options);
ExitStatus RunSchemaCommand(const QueryOptions& options);

// As `millrace query`, with the results to `printer`.
absl::StatusOr<ExitStatus> RunQuery(const QueryOptions& options, Printer& printer);

// That of --output, or else the usual one. A binary one is refused on a terminal.
absl::StatusOr<std::string> ChooseOutput(const QueryOptions& options);
absl::StatusOr<std::unique_ptr<Printer>> OpenOutput(const QueryOptions& options);

}  // namespace millrace

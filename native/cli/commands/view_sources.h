#pragma once

#include "native/cli/commands/sql_source.h"

namespace millrace {

// The tables of `millrace sql --watch`, with their columns known and ready to be read from the
// start. Each keeps only what the view needs: nothing, its rows by a key, or its rows.
absl::StatusOr<SqlSource::List> OpenViewSources(const SqlSpec& spec, const QueryOptions& options,
                                                const SqlOptions& sql);

}  // namespace millrace

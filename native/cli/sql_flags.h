#pragma once

#include "core/planner/query_spec.h"
#include "native/cli/query_options.h"

namespace millrace {

// Unless the text is in a file, it is taken from the front of `options.sources`.
absl::StatusOr<SqlSpec> TakeSqlSpec(const SqlOptions& sql, QueryOptions& options);

}  // namespace millrace

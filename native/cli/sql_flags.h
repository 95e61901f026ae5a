#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/planner/query_spec.h"
#include "native/cli/query_options.h"

namespace millrace {

// Unless the text is in a file, it is taken from the front of `options.sources`.
absl::StatusOr<SqlSpec> TakeSqlSpec(const SqlOptions& sql, QueryOptions& options);

// The options that the flags of --watch give the stream of each of `tables`.
absl::StatusOr<std::vector<Json>> ReadStreamFlags(const SqlOptions& sql,
                                                  std::span<const std::string> tables);

}  // namespace millrace

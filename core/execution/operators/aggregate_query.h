#pragma once

#include "core/base/options.h"
#include "core/execution/operators/query.h"

namespace millrace {

// A query that gives a row for each group, or exactly one if it has no keys.
absl::StatusOr<std::unique_ptr<Query>> CreateAggregateQuery(Options& options, const Schema& schema,
                                                            std::optional<size_t> time_column);

}  // namespace millrace

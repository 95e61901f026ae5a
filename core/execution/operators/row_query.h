#pragma once

#include "core/base/options.h"
#include "core/execution/operators/query.h"

namespace millrace {

// A query that gives rows as they are: all, the first few, sorted, or the top k.
// With a limit it holds little more than twice that many.
absl::StatusOr<std::unique_ptr<Query>> CreateRowQuery(Options& options, const Schema& schema);

}  // namespace millrace

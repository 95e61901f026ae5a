#pragma once

#include "core/planner/logical_plan.h"
#include "core/storage/snapshot.h"

namespace millrace {

// Keeps only the `newest` rows of a snapshot, and gives it the columns of `project`. Its old
// columns are shared, and other snapshots are not changed.
absl::Status Derive(const LogicalProject& project, uint64_t newest, Snapshot& snapshot);

}  // namespace millrace

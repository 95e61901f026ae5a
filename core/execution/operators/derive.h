#pragma once

#include "core/base/json.h"
#include "core/storage/snapshot.h"

namespace millrace {

// Adds computed columns to a snapshot and to its schema. `spec` is
// {"columns": {name: expression}, "params": object}; a column may use those
// before it. With "newest": count, older rows are first let go. The old columns are
// shared, and other snapshots are not changed.
absl::Status Derive(const Json& spec, Schema& schema, Snapshot& snapshot);

}  // namespace millrace

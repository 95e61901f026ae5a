#pragma once

#include <string>

#include "core/base/status.h"
#include "core/vector/record_batch.h"
#include "core/vector/schema.h"

namespace millrace {

// A whole Arrow IPC stream: the schema, `rows`, and the end mark.
absl::StatusOr<std::string> ToArrowStream(const Schema& schema, const RecordBatch& rows);

}  // namespace millrace

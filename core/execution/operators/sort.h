#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/planner/logical_plan.h"
#include "core/vector/record_batch.h"

namespace millrace {

// Sorts `rows` of `frame` and keeps the first `limit`. Strings go by their
// bytes, missing values come last either way, and ties keep the frame's order.
void SortRows(const RecordBatch& frame, std::span<const SortKey> keys, uint64_t limit,
              std::vector<uint32_t>& rows);

}  // namespace millrace

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/vector/record_batch.h"

namespace millrace {

inline constexpr uint64_t kNoLimit = UINT64_MAX;

struct SortKey {
  size_t column = 0;
  bool descending = false;
};

// Each of `names` is a column, after a "-" if it is to descend.
absl::StatusOr<std::vector<SortKey>> ParseSortKeys(std::span<const std::string> names,
                                                   const Schema& schema);

// Sorts `rows` of `frame` and keeps the first `limit`. Strings go by their
// bytes, missing values come last either way, and ties keep the frame's order.
void SortRows(const RecordBatch& frame, std::span<const SortKey> keys, uint64_t limit,
              std::vector<uint32_t>& rows);

}  // namespace millrace

#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/planner/logical_plan.h"
#include "core/vector/record_batch.h"

namespace millrace {

// The first `limit` rows of `frame` in order. Strings go by their bytes, and ties keep the frame's
// order.
std::vector<uint32_t> SortRows(const RecordBatch& frame, std::span<const SortKey> keys,
                               uint64_t limit = kNoLimit);

// Less if row `a` comes first by that key.
std::strong_ordering CompareRows(const Vector& values, uint32_t a, uint32_t b, SortKey key);

// An integer that never sorts against the row's value. For a number it is exact, for an integer
// exact but near the ends of 64 bits, and for a string it is the first eight bytes.
uint64_t SortPrefix(const Vector& values, size_t row, SortKey key = {});

}  // namespace millrace

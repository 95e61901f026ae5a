#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/base/mask.h"
#include "core/vector/column.h"

namespace millrace {

// Consecutive rows of a table. Rows are only ever appended to one, so it can be
// shared while it fills.
struct Block {
  // The rows before `end_row`, and after the previous mark, came at `time`.
  struct Arrival {
    uint32_t end_row;
    double time;
  };

  uint64_t end_position() const { return position + rows; }

  uint64_t position = 0;  // Of the first row.
  size_t rows = 0;
  Columns columns;
  std::vector<Arrival> arrivals;

  // In a table that keeps rows by time, the time by which each one leaves.
  // Usually this is the time column itself.
  std::shared_ptr<Column> expiry;
};

// The rows that a table had at one moment. It shares the table's blocks, and
// tells which of their rows were evicted or had not come yet.
struct Snapshot {
  // A batch of the rows of `block` from `offset`, and before `end`.
  Batch BatchAt(const Block& block, size_t offset, size_t end = SIZE_MAX) const;

  // The rows of such a batch that belong to this snapshot.
  Mask LiveRows(const Block& block, const Batch& batch) const;

  uint64_t CountRows() const;

  std::vector<std::shared_ptr<const Block>> blocks;
  uint64_t begin_position = 0;
  uint64_t end_position = 0;
  uint64_t first_ordinal = 0;  // Of position 0.
  double cutoff = kMissing;    // Rows that expire at or before it have left.
};

}  // namespace millrace

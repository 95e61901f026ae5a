#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/vector/record_batch.h"

namespace millrace {

// Some rows that one worker keeps, in the order of their ordinals. Rows are only ever appended to
// one, so it can be shared while it fills.
struct Block {
  // The rows before `end_row`, and after the previous run, have ordinals that follow on.
  struct Run {
    uint32_t end_row;
    uint64_t end_ordinal;
  };

  // The rows before `end_row`, and after the previous mark, came at `time`.
  struct Arrival {
    uint32_t end_row;
    double time;
  };

  uint64_t first_ordinal() const { return runs.front().end_ordinal - runs.front().end_row; }
  uint64_t end_ordinal() const { return runs.back().end_ordinal; }

  // The number of its rows whose ordinal is less.
  size_t RowsBefore(uint64_t ordinal) const;

  // The number of its rows that had come by then.
  size_t RowsArrivedBy(double time) const;

  size_t rows = 0;
  Columns columns;
  std::vector<Run> runs;
  std::vector<Arrival> arrivals;
  // In a table that keeps rows by time, the time by which each one leaves.
  // Usually this is the time column itself.
  std::shared_ptr<Column> expiry;
  // Its rows that have no usable time, in order. They also leave by their arrival.
  std::vector<uint32_t> undated;
};

// Cuts a block into batches.
class BlockReader {
 public:
  // The next rows from `offset`, before `end`. They last until the next call.
  Batch BatchAt(const Block& block, size_t offset, size_t end);

 private:
  std::vector<uint64_t> ordinals_;
};

// The rows that a table had at one moment. It shares the table's blocks, and
// tells which of their rows were evicted or had not come yet.
struct Snapshot {
  // Of rows that are in no table. Their ordinals count from 0.
  static Snapshot Of(const RecordBatch& rows) { return Of(rows.columns, rows.rows()); }
  static Snapshot Of(Columns columns, size_t rows);

  // The rows of a batch of `block` that belong to this snapshot.
  Mask LiveRows(const Block& block, const Batch& batch) const;

  uint64_t CountRows() const;

  // Leaves out all but the stream's last `rows`.
  void KeepNewest(uint64_t rows);

  std::vector<std::shared_ptr<const Block>> blocks;
  // These are the whole stream's, and so the same on every worker.
  uint64_t begin_ordinal = 0;
  uint64_t end_ordinal = 0;
  double cutoff = kMissing;          // Rows that expire at or before it have left.
  double arrival_cutoff = kMissing;  // So have undated rows that came at or before this.
};

}  // namespace millrace

#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "core/storage/snapshot.h"
#include "core/vector/column_writer.h"

namespace millrace {

// Which rows a table keeps: those that pass every limit given.
struct Retention {
  bool bounded() const { return rows || ms || bytes; }

  std::optional<uint64_t> rows;
  std::optional<double> ms;  // Needs a time column.
  std::optional<uint64_t> bytes;
};

// One worker's rows of a stream, in blocks with zone maps.
//
// Evicting a row only moves a bound, which readers apply; memory is freed a
// block at a time. A dictionary goes with the last block that uses it.
class Table {
 public:
  Table(std::vector<Type> types, Retention retention, std::optional<size_t> time_column,
        uint64_t first_ordinal);

  // Copies the batch in and evicts what no longer fits. Times after `horizon`
  // are not believed: they do not count as the newest.
  void Append(const Batch& batch, double arrival_time, double horizon);

  // Takes account of a time that another worker has seen.
  void AdvanceTime(double time);

  void EvictBefore(uint64_t position);

  // For a table with no rows yet: acts as if this many had come and gone.
  void StartAt(uint64_t position) { begin_position_ = end_position_ = position; }

  Snapshot TakeSnapshot() const;

  // The position of the oldest row that may still be kept, and of the next one.
  uint64_t begin_position() const { return begin_position_; }
  uint64_t end_position() const { return end_position_; }

  // Minus infinity until a time has been seen.
  double newest_time() const { return newest_time_; }

  uint64_t MemoryBytes() const;

 private:
  struct Entry {
    std::shared_ptr<Block> block;
    // Of a finished block, with the dictionaries that it was the last to use.
    uint64_t bytes = 0;
  };

  Block& OpenBlock();
  void FinishBlock();
  void AppendToBlock(const Batch& batch, double arrival_time, double horizon);
  void RecordExpiry(Block& block, std::span<const double> times, double horizon);
  void DateUndatedRows(double time);
  void Evict();
  void DropOldestBlock();
  double cutoff() const;

  std::vector<Type> types_;
  Retention retention_;
  std::optional<size_t> time_column_;
  uint64_t first_ordinal_;
  size_t block_rows_;

  // For each column.
  struct Feed {
    ColumnWriter writer;
    std::shared_ptr<StringDictionary> labels;
    uint64_t labels_since = 0;  // The position at which `labels` was started.
  };
  std::vector<Feed> feeds_;

  std::deque<Entry> finished_;
  std::shared_ptr<Block> open_;
  uint64_t finished_bytes_ = 0;
  size_t next_sweep_blocks_ = 0;
  uint64_t begin_position_ = 0;
  uint64_t end_position_ = 0;
  double newest_time_ = -kInfinity;
};

}  // namespace millrace

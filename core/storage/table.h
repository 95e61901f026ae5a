#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "core/storage/snapshot.h"
#include "core/vector/column_writer.h"
#include "core/vector/timed_rows.h"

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
  Table(std::vector<Type> types, Retention retention, std::optional<size_t> time_column);

  // Copies in a batch whose ordinals follow on. `timed` is of the time column, if there is one.
  void Append(const Batch& batch, double arrival_time, const TimedRows* timed);

  // For columns that have been added, and for those that had no value and now have a type.
  void SetTypes(std::vector<Type> types);

  // How far the whole stream has come, with what any worker holds.
  struct Progress {
    uint64_t begin_ordinal = 0;  // Rows before it are to go.
    uint64_t end_ordinal = 0;
    double arrival = -kInfinity;
    // Rows are hidden by the rival time, or else the agreed one, and freed by the settled time.
    double time = -kInfinity;
    double rival_time = kMissing;
    double settled_time = -kInfinity;
    double first_time = kMissing;
  };

  // Evicts what no longer fits.
  void Advance(const Progress& progress);

  // A row that was ahead leaves by its own time. But once the vote is over or the jump is taken
  // back, one that is still far ahead leaves with the rows that came just before it, or it might
  // never.
  void Settle(const TimeRuling& ruling);

  // Drops the blocks whose rows all came longer ago than rows are kept, whatever their own times.
  void EvictByArrival(double now);

  Snapshot TakeSnapshot() const;

  // The rows that may still be kept here lie between these.
  uint64_t begin_ordinal() const;
  uint64_t end_ordinal() const;

  // How many it has been given, unless it keeps none.
  uint64_t rows_in() const { return rows_in_; }

  // The time that would free a block, or infinity.
  double NextExpiry() const;

  uint64_t MemoryBytes() const;

 private:
  struct Entry {
    std::shared_ptr<Block> block;
    // Of a finished block, with the dictionaries that it was the last to use.
    uint64_t bytes = 0;
  };

  // A row that is far ahead, in a vote that is not over.
  struct Stray {
    uint64_t ordinal;
    std::shared_ptr<Column> expiry;
    size_t row;
    double agreed_time;  // When it came.
  };

  Block& OpenBlock();
  void FinishBlock();
  void AppendToBlock(const Batch& batch, double arrival_time);
  void FindExpiries(const Batch& batch, const TimedRows& timed);
  void RecordExpiries(const Batch& part, size_t first, const TimedRows& timed);
  bool IsFarAhead(double time, double agreed_time) const;
  void Redate(std::shared_ptr<Block>& block, const TimeRuling& ruling);
  void DateUndatedRows(double time);
  void Evict();
  uint64_t OpenTextBytes() const;
  void DropOldestBlock();
  double Cutoff(double time) const;

  std::vector<Type> types_;
  Retention retention_;
  std::optional<size_t> time_column_;
  size_t block_rows_;

  // For each column.
  struct ColumnState {
    ColumnWriter writer;
    std::shared_ptr<StringDictionary> labels;
    uint64_t labels_since = 0;  // The count of rows at which `labels` was started.
  };
  std::vector<ColumnState> columns_;

  std::deque<Entry> finished_;
  std::shared_ptr<Block> open_;
  uint64_t finished_bytes_ = 0;
  size_t next_sweep_blocks_ = 0;
  uint64_t rows_in_ = 0;
  Progress progress_;
  // For each row of a batch in which not all leave by their own time: the agreed time as it came.
  std::vector<double> agreed_times_;
  std::vector<Stray> strays_;
  Columns unzoned_;  // Expiry columns whose zone is out of date until the next Advance().
};

}  // namespace millrace

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/planner/logical_plan.h"
#include "core/vector/record_batch.h"

namespace millrace {

// Rows in the order of a LogicalOver.
struct SortedRows {
  enum class Break : uint8_t { kNone, kPeers, kPartition };

  SortedRows(const LogicalOver& over, RecordBatch unsorted);

  Vector column(size_t index) const { return rows.columns[index]->From(0); }

  RecordBatch rows;
  std::vector<Break> breaks;  // What starts at each row. One more ends the last partition.
};

struct RowSpan {
  size_t size() const { return end - begin; }
  friend bool operator==(const RowSpan&, const RowSpan&) = default;

  size_t begin = 0;
  size_t end = 0;
};

// Goes through the rows, and knows what lies around each for one function.
class FrameCursor {
 public:
  // Both must outlive this.
  FrameCursor(const SortedRows& sorted, const LogicalOver::Function& function);

  // To each row in turn, from the first.
  void MoveTo(size_t next_row);

  size_t row = 0;
  RowSpan partition;
  RowSpan peers;
  size_t earlier_peer_groups = 0;  // In the partition.
  RowSpan frame;

 private:
  size_t EndOfRun(SortedRows::Break least) const;
  size_t FindEdge(const LogicalOver::Edge& edge, bool is_end, size_t near) const;

  const SortedRows& sorted_;
  const LogicalOver::Function& function_;
  Vector range_key_;
};

}  // namespace millrace

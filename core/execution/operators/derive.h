#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/execution/expression/evaluator.h"
#include "core/planner/logical_plan.h"
#include "core/storage/snapshot.h"
#include "core/vector/column_writer.h"

namespace millrace {

// Gives a snapshot the columns that a plan's projection adds. Its old columns are shared, and other
// snapshots are not changed.
class Derivation {
 public:
  Derivation(std::shared_ptr<const QueryPlan> plan, Snapshot rows);
  Derivation(const Derivation&) = delete;

  // Works for about a millisecond, and returns whether that was all. It fails as soon as it can
  // tell that the new columns would pass `max_bytes`.
  absl::StatusOr<bool> Step(uint64_t max_bytes);

  const Snapshot& rows() const { return rows_; }

  // Of the new columns so far.
  uint64_t MemoryBytes() const { return bytes_ + (labels_ ? labels_->MemoryBytes() : 0); }

 private:
  void BeginColumn(const BoundExpression& expression);
  void AddColumnTo(Block& block, Type type);

  std::shared_ptr<const QueryPlan> plan_;
  const BoundExpressions& columns_;
  Snapshot rows_;
  std::vector<std::shared_ptr<Block>> blocks_;  // Those of `rows_`, if it gains any column.
  uint64_t least_bytes_ = 0;
  uint64_t bytes_ = 0;
  EvaluationContext context_;

  size_t next_column_ = 0;
  size_t next_block_ = 0;
  EvaluatorPtr evaluator_;  // These three are of that column.
  std::optional<ColumnWriter> writer_;
  std::shared_ptr<StringDictionary> labels_;
};

}  // namespace millrace

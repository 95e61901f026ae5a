#pragma once

#include <array>
#include <cstdint>

#include "core/execution/live/batch_keys.h"
#include "core/execution/live/live_operator.h"
#include "core/vector/column_writer.h"

namespace millrace {

// What the joins that are kept up have in common. Each is inner or left.
class LiveJoin : public LiveOperator {
 protected:
  static constexpr size_t kLeft = 0;
  static constexpr size_t kRight = 1;

  LiveJoin(const LogicalPlan& plan, LiveContext& context)
      : LiveOperator(plan, context),
        join_(*plan.As<LogicalJoin>()),
        conditions_(CreateEvaluators(join_.conditions, context.evaluation)) {
    for (const LogicalJoin::Predicate& key : join_.keys) {
      keys_[kLeft].AddPart(key.left, context.evaluation);
      keys_[kRight].AddPart(key.right, context.evaluation);
    }
  }

  // By the join's one bound.
  std::span<const double> TimesOf(size_t side, const Batch& batch) const {
    return batch.numbers((side == kLeft ? join_.bounds[0].left : join_.bounds[0].right).column);
  }

  // Those of `rows` that meet its conditions.
  Mask Select(const Batch& output, Mask rows) const {
    for (size_t i = 0; i < conditions_.size() && !rows.Empty(); ++i)
      rows = conditions_[i]->Select(output, rows);
    return rows;
  }

  // Where a left row has at most one match. `right` has a row for each, and may be written to.
  void EmitBeside(Batch left, const Mask& rows, const Mask& found, const Columns& right) const {
    Columns columns;
    for (const uint32_t source : join_.left_columns)
      columns.push_back(ColumnFromStart(left, source));
    columns.insert(columns.end(), right.begin(), right.end());
    left.columns = &columns;
    left.offset = 0;
    const Mask matched = Select(left, found);
    if (!join_.gives_unmatched_left()) return Emit(left, matched);
    for (const auto& column : right)
      (rows ^ matched).ForEach([&](size_t row) { column->SetMissing(row); });
    Emit(left, rows);
  }

  const LogicalJoin& join_;
  std::array<BatchKeys, 2> keys_;

 private:
  Evaluators conditions_;
};

}  // namespace millrace

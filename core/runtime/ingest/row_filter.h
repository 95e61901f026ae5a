#pragma once

#include <map>
#include <optional>
#include <utility>

#include "core/execution/expression/evaluator.h"

namespace millrace {

// A stream's `where`, which also says whether a bad value matters: one does not if its row would
// have been dropped whatever it held.
class RowFilter {
 public:
  // `condition` must outlive this. With none, every row passes.
  explicit RowFilter(const std::optional<BoundExpression>& condition);

  Mask Select(const Batch& batch, const Mask& rows);

  // Whether that row of the batch last selected from meets all the parts of the condition that do
  // not read `column`.
  bool MayPass(const Batch& batch, size_t row, size_t column);

  absl::Status TakeFault() { return std::exchange(context_.fault, {}); }

 private:
  struct Rest {
    BoundExpression condition;
    EvaluatorPtr evaluator;
    uint64_t batch = 0;  // That which `passed` is of.
    Mask passed;
  };

  const std::optional<BoundExpression>& condition_;
  EvaluationContext context_;
  EvaluatorPtr whole_;
  EvaluationContext rest_context_;  // A fault here may be of a row that the whole would not reach.
  std::map<size_t, Rest> rests_;    // By column.
  uint64_t batches_ = 0;
};

}  // namespace millrace

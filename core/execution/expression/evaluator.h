#pragma once

#include <memory>
#include <vector>

#include "core/execution/query_limit.h"
#include "core/planner/bound_expression.h"
#include "core/vector/column.h"

namespace millrace {

// What the evaluators of one query, window or stream share. It must outlive them.
struct EvaluationContext {
  // For whatever is about to hold that much, or has just come to.
  absl::Status CheckSize(uint64_t bytes) const {
    return bytes > max_bytes ? QueryTooLarge(max_bytes) : absl::OkStatus();
  }

  double now = kMissing;
  uint64_t max_bytes = UINT64_MAX;
  size_t computed_label_bytes = 0;  // What functions of strings hold of their results.
  absl::Status fault;               // Once it is set, results are not to be used.
};

// Evaluates a BoundExpression a batch at a time, in scratch space of its own. So one thread may
// use it at once, and any number of them can serve one expression.
//
// Only the `wanted` rows of a batch have to come out right, and only they can cause a fault.
class Evaluator {
 public:
  // `expression` must outlive the result.
  static std::unique_ptr<Evaluator> Create(const BoundExpression& expression,
                                           EvaluationContext& context);

  Evaluator() = default;
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  virtual ~Evaluator() = default;

  // Valid until the next call, and while the batch is.
  virtual Vector Evaluate(const Batch& batch, const Mask& wanted) = 0;

  // For a bool: those of `wanted` where it is true.
  virtual Mask Select(const Batch& batch, const Mask& wanted) {
    return wanted &
           Compare(Comparison::kGreater, {Evaluate(batch, wanted).numbers, batch.size}, 0.0);
  }
};

using EvaluatorPtr = std::unique_ptr<Evaluator>;
using Evaluators = std::vector<EvaluatorPtr>;

Evaluators CreateEvaluators(const BoundExpressions& expressions, EvaluationContext& context);

// False only if a block's zone maps show that `condition` holds for none of its rows.
bool MayHold(const BoundExpression& condition, const Columns& block);

// The parts of Create(), by the file that has them.
EvaluatorPtr CreateArithmetic(const BoundExpression& expression, EvaluationContext& context);
EvaluatorPtr CreateCondition(const BoundExpression& expression, EvaluationContext& context);
EvaluatorPtr CreateCall(const BoundExpression& expression, EvaluationContext& context);

absl::Status IntegerOverflow(Type type);

}  // namespace millrace

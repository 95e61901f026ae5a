#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/execution/expression/evaluator.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// The operators that lie between a source and a sink, which pass each batch straight on.
class Pipeline {
 public:
  class Operator {
   public:
    virtual ~Operator() = default;

    // Replaces a batch by its output, or by the start of that. It lasts until the next call.
    virtual void Apply(Batch& batch, Mask& rows) = 0;

    // Gives more of that output, or returns false.
    virtual bool Continue(Batch& /*batch*/, Mask& /*rows*/) { return false; }
  };
  using OperatorPtr = std::unique_ptr<Operator>;

  // For a filter or a projection. Both arguments must outlive the result.
  static OperatorPtr CreateOperator(const LogicalPlan& plan, EvaluationContext& context);

  // Gives just those columns, which must outlive it.
  static OperatorPtr CreateSelection(std::span<const uint32_t> columns);

  Pipeline() = default;

  // Of `top` and those below it, down to the first that is neither a filter nor a projection.
  Pipeline(const LogicalPlan& top, EvaluationContext& context);

  void Append(OperatorPtr next) { operators_.push_back(std::move(next)); }

  // Turns a batch of the source into one for the sink, which lasts until the next call. A join can
  // make more of it: Continue() gives those until it returns false, and the source's must last.
  void Apply(Batch& batch, Mask& rows) { ApplyFrom(0, batch, rows); }
  bool Continue(Batch& batch, Mask& rows);

 private:
  void ApplyFrom(size_t first, Batch& batch, Mask& rows);

  std::vector<OperatorPtr> operators_;
};

}  // namespace millrace

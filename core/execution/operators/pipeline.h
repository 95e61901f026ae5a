#pragma once

#include <memory>
#include <vector>

#include "core/execution/expression/evaluator.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// The filters and projections that lie between a source and a sink, which pass each batch straight
// on.
class Pipeline {
 public:
  // Of `top` and those below it, down to the first that is neither. Both arguments must outlive
  // this.
  Pipeline(const LogicalPlan& top, EvaluationContext& context);
  Pipeline(Pipeline&&) noexcept;
  ~Pipeline();

  // What lies below them.
  const LogicalPlan& source() const { return *source_; }

  // Turns a batch of the source into one for the sink, which lasts until the next call.
  void Apply(Batch& batch, Mask& rows);

  // False only if the zone maps of a block of the source rule out its every row.
  bool MayMatch(const Columns& block) const;

  class Operator;

 private:
  const LogicalPlan* source_;
  const BoundExpression* first_condition_ = nullptr;
  std::vector<std::unique_ptr<Operator>> operators_;
};

}  // namespace millrace

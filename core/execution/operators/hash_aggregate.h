#pragma once

#include <memory>

#include "core/execution/expression/evaluator.h"
#include "core/execution/operators/sink.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// For a LogicalAggregate. Both arguments must outlive the result.
std::unique_ptr<Sink> CreateHashAggregate(const LogicalPlan& plan, EvaluationContext& context);

}  // namespace millrace

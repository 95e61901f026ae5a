#include "core/execution/plan_cost.h"

namespace millrace {
namespace {

uint64_t CountSteps(std::span<const BoundExpression> expressions) {
  uint64_t steps = 0;
  for (const BoundExpression& each : expressions)
    steps += !each.is_constant() + CountSteps(each.operands);
  return steps;
}

}  // namespace

uint64_t CountPasses(const LogicalPlan& plan) {
  uint64_t passes = 0;
  if (const auto* filter = std::get_if<LogicalFilter>(&plan.op))
    passes = CountSteps({&filter->condition, 1});
  if (const auto* project = std::get_if<LogicalProject>(&plan.op))
    passes = CountSteps(project->columns);
  if (const auto* sort = std::get_if<LogicalSort>(&plan.op)) passes = sort->columns.size();
  if (const auto* aggregate = std::get_if<LogicalAggregate>(&plan.op)) {
    passes = CountSteps(aggregate->keys);
    for (const LogicalAggregate::State& state : aggregate->states)
      passes += 1 + CountSteps(state.arguments);
  }
  if (const auto* join = plan.As<LogicalJoin>())
    passes = plan.types.size() + join->keys.size() + CountSteps(join->conditions);
  if (plan.As<LogicalOver>() != nullptr) passes = plan.types.size();
  for (const LogicalPlan& input : plan.inputs) passes += CountPasses(input);
  return passes;
}

}  // namespace millrace

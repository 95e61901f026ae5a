#include "core/planner/optimizer/part_planning.h"

#include <algorithm>
#include <vector>

#include "core/vector/column.h"

namespace millrace {
namespace {

// A sort with nothing to do brings rows together as they are.
void GatherRows(LogicalPlan& plan) {
  plan.Stack(LogicalSort{.columns = FirstColumns(plan.types.size())}, plan.types);
  plan.exchange = Exchange::kToOne;
}

// Whether each part can apply it to its own rows. At least one of its inputs is spread.
bool StaysInParts(const LogicalPlan& plan, std::span<const Placement> inputs) {
  if (const auto* join = plan.As<LogicalJoin>())
    return inputs[1] == Placement::kEverywhere && !join->tracks_right();
  if (plan.As<LogicalUnion>() != nullptr)
    return std::ranges::count(inputs, Placement::kSpread) == std::ssize(inputs);
  return plan.As<LogicalFilter>() != nullptr || plan.As<LogicalProject>() != nullptr;
}

Placement PlaceInParts(LogicalPlan& plan, std::span<const Placement> tables) {
  using enum Placement;
  if (const auto* scan = plan.As<LogicalScan>()) return tables[scan->table];
  std::vector<Placement> inputs;
  inputs.reserve(plan.inputs.size());
  for (LogicalPlan& input : plan.inputs) inputs.push_back(PlaceInParts(input, tables));
  if (std::ranges::count(inputs, kEverywhere) == std::ssize(inputs)) {
    plan.exchange = Exchange::kToAll;
    return kEverywhere;
  }
  plan.exchange = Exchange::kNone;
  if (std::ranges::count(inputs, kSpread) == 0) return kMerged;
  if (StaysInParts(plan, inputs)) return kSpread;

  auto* const window = plan.As<LogicalWindow>();
  if (window != nullptr) window->spans_parts = true;
  if (window != nullptr || plan.As<LogicalAggregate>() != nullptr ||
      plan.As<LogicalSort>() != nullptr) {
    plan.exchange = Exchange::kToOne;
    return kMerged;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == kSpread) GatherRows(plan.inputs[i]);
  }
  return kMerged;
}

}  // namespace

void PlanForParts(LogicalPlan& root, std::span<const Placement> tables) {
  PlaceInParts(root, tables);
}

}  // namespace millrace

#include "core/planner/optimizer/optimizer.h"

#include <algorithm>
#include <utility>

#include "core/planner/optimizer/passes.h"

namespace millrace {
namespace {

// Most groupings ask for count() beside a sum or a mean, which can give it without another pass.
void CountRowsInASum(LogicalAggregate& aggregate) {
  auto& states = aggregate.states;
  const auto index_of = [&](std::string_view tag) {
    const auto fits = [&](const LogicalAggregate::State& state) {
      return state.tag == tag && !state.filter;
    };
    return static_cast<uint32_t>(std::ranges::find_if(states, fits) - states.begin());
  };
  const uint32_t sum = index_of(kSumState);
  const uint32_t count = index_of(kRowCountState);
  if (sum == states.size()) return;
  states[sum].tag = kSumAndRowCountState;
  if (count == states.size()) return;
  for (LogicalAggregate::Output& output : aggregate.outputs) {
    if (output.state == count) output = {sum, {Finalizer::Kind::kRows}};
    output.state -= output.state > count;
  }
  states.erase(states.begin() + count);
}

void Simplify(LogicalPlan& plan) {
  for (LogicalPlan& input : plan.inputs) Simplify(input);
  // Which sum that is can change with a view's columns, and its states must carry over.
  if (auto* aggregate = plan.As<LogicalAggregate>();
      aggregate != nullptr && !aggregate->keys.empty() && plan.upkeep == nullptr)
    CountRowsInASum(*aggregate);
  if (const auto* project = plan.As<LogicalProject>();
      project != nullptr && project->columns.empty() && !project->kept)
    plan.Unstack();
}

// Returns whether the rows that it gives are spread over the workers.
bool PlaceExchanges(LogicalPlan& plan) {
  bool is_spread = plan.As<LogicalScan>() != nullptr;
  for (size_t i = 0; i < plan.inputs.size(); ++i)
    is_spread |= PlaceExchanges(plan.inputs[i]) && (i == 0 || plan.As<LogicalUnion>() != nullptr);
  if (!is_spread) return false;
  if (const auto* join = plan.As<LogicalJoin>()) {
    if (join->tracks_right()) plan.exchange = Exchange::kToOne;
    return true;
  }
  const auto* aggregate = plan.As<LogicalAggregate>();
  const auto* over = plan.As<LogicalOver>();
  if (aggregate == nullptr && over == nullptr && plan.As<LogicalSort>() == nullptr &&
      plan.As<LogicalWindow>() == nullptr)
    return true;
  const bool has_keys = (aggregate != nullptr && !aggregate->keys.empty()) ||
                        (over != nullptr && !over->partition.empty());
  plan.exchange = has_keys ? Exchange::kByHash : Exchange::kToOne;
  return has_keys;
}

}  // namespace

void Optimize(LogicalPlan& plan) {
  Simplify(plan);
  PlaceExchanges(plan);
}

void Rewrite(LogicalPlan& plan, absl::FunctionRef<uint32_t()> new_column, const ColumnSet& spared) {
  PlanHops(plan, new_column);
  PushDownFilters(plan);
  PruneColumns(plan, spared);
  PlanJoins(plan);
  DropUnneededSorts(plan);
  PruneColumns(plan, spared);
  LimitRanks(plan);
}

}  // namespace millrace

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/planner/binder.h"
#include "core/planner/optimizer/passes.h"

namespace millrace {
namespace {

// Whether it is the column, or a window's edge that is worked out from that and no other.
bool TellsWindowsApart(const BoundExpression& key, uint32_t start) {
  if (key.is_column()) return key.column == start;
  const bool shifts = key.kind == BoundExpression::Kind::kArithmetic && key.name == "+" &&
                      key.operands[1].is_constant();
  return (shifts || key.name == "to first instant") && TellsWindowsApart(key.operands[0], start);
}

// The LogicalHop that only filters lie between, unless they read its column.
LogicalPlan* FindHopUnder(LogicalPlan& aggregate) {
  ColumnSet filtered;
  LogicalPlan* plan = &aggregate.inputs.front();
  for (; plan->As<LogicalFilter>() != nullptr; plan = &plan->inputs.front())
    AddColumnsOf(plan->As<LogicalFilter>()->condition, filtered);
  return plan->As<LogicalHop>() != nullptr && !filtered.contains(plan->made[0]) ? plan : nullptr;
}

// Groups by slice in place of the keys that come of the window, which are worked out afterwards.
void AggregateSlices(LogicalPlan& plan, LogicalPlan& hop_plan) {
  auto& aggregate = std::get<LogicalAggregate>(plan.op);
  const LogicalHop hop = std::get<LogicalHop>(hop_plan.op);
  const uint32_t start = hop_plan.made[0];
  const ColumnSet only_start = {start};
  for (const LogicalAggregate::State& state : aggregate.states) {
    const auto mentions = [&](const BoundExpression& each) { return each.Reads(start); };
    if (std::ranges::any_of(state.arguments, mentions) || (state.filter && mentions(*state.filter)))
      return;
  }
  if (std::ranges::none_of(aggregate.keys,
                           [&](const auto& key) { return TellsWindowsApart(key, start); }) ||
      std::ranges::any_of(aggregate.keys, [&](const auto& key) {
        return key.Reads(start) && !ReadsOnly(key, only_start);
      }))
    return;

  LogicalPlan derived{LogicalProject()};
  for (size_t i = aggregate.keys.size(); i-- > 0;) {
    if (!aggregate.keys[i].Reads(start)) continue;
    const auto place = static_cast<ptrdiff_t>(i);
    derived.As<LogicalProject>()->columns.push_back(std::move(aggregate.keys[i]));
    derived.made.push_back(plan.made[i]);
    derived.types.push_back(plan.types[i]);
    aggregate.keys.erase(aggregate.keys.begin() + place);
    plan.made.erase(plan.made.begin() + place);
    plan.types.erase(plan.types.begin() + place);
  }
  const auto slice =
      std::gcd(static_cast<int64_t>(hop.hop.slide), static_cast<int64_t>(hop.hop.size));
  aggregate.keys.insert(aggregate.keys.begin(),
                        StartInGrid(hop.time, {static_cast<double>(slice)}));
  aggregate.hop = hop.hop;
  plan.made.insert(plan.made.begin(), start);
  plan.types.insert(plan.types.begin(), Type::kDate);
  hop_plan.Unstack();
  StackFilter({BoundExpression::Unary(BoundExpression::Kind::kIsPresent, Type::kBool, hop.time)},
              hop_plan);
  derived.inputs.push_back(std::move(plan));
  plan = std::move(derived);
}

// Pairs each row with how far back each of its windows may start, the earliest first.
void CopyRows(LogicalPlan& plan, absl::FunctionRef<uint32_t()> new_column) {
  const LogicalHop hop = std::get<LogicalHop>(plan.op);
  const uint32_t start = plan.made[0];
  LogicalPlan shifts{LogicalValues(), {Type::kDate}};
  shifts.made = {new_column()};
  for (auto shift = static_cast<int64_t>(std::ceil(hop.hop.size / hop.hop.slide)); shift-- > 0;)
    shifts.As<LogicalValues>()->rows.push_back(
        {Constant{static_cast<double>(shift) * hop.hop.slide}});
  const BoundExpression earlier =
      BoundExpression::Arithmetic('-', StartInGrid(hop.time, {hop.hop.slide}),
                                  BoundExpression::Column(Type::kDate, shifts.made[0]));
  plan.Unstack();
  plan.Stack(LogicalJoin{.kind = LogicalJoin::Kind::kLeft}, {});  // So that its sides stay.
  plan.inputs.push_back(std::move(shifts));
  plan.Stack(LogicalProject{{earlier}}, {Type::kDate});
  plan.made = {start};
  const BoundExpression end = BoundExpression::Arithmetic(
      '+', BoundExpression::Column(Type::kDate, start), BoundExpression::Number(hop.hop.size));
  StackFilter({BoundExpression::Compare(Comparison::kLess, hop.time, end)}, plan);
}

}  // namespace

void PlanHops(LogicalPlan& plan, absl::FunctionRef<uint32_t()> new_column) {
  if (plan.As<LogicalAggregate>() != nullptr) {
    if (LogicalPlan* hop = FindHopUnder(plan)) AggregateSlices(plan, *hop);
  }
  for (LogicalPlan& input : plan.inputs) PlanHops(input, new_column);
  if (plan.As<LogicalHop>() != nullptr) CopyRows(plan, new_column);
}

}  // namespace millrace

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/planner/optimizer/passes.h"

namespace millrace {
namespace {

// Removes and returns the conditions that read only `columns`.
BoundExpressions TakeThoseOver(const ColumnSet& columns, BoundExpressions& conditions) {
  BoundExpressions taken;
  BoundExpressions rest;
  for (BoundExpression& condition : conditions)
    (ReadsOnly(condition, columns) ? taken : rest).push_back(std::move(condition));
  conditions = std::move(rest);
  return taken;
}

void Append(BoundExpressions more, BoundExpressions& conditions) {
  std::ranges::move(more, std::back_inserter(conditions));
}

// Has each column `from[i]` be `to[i]`.
BoundExpressions Renamed(BoundExpressions conditions, std::span<const uint32_t> from,
                         std::span<const uint32_t> to) {
  for (BoundExpression& condition : conditions) {
    ForEachColumnOf(condition, [&](uint32_t& column) {
      column = to[std::ranges::find(from, column) - from.begin()];
    });
  }
  return conditions;
}

void PushDown(LogicalPlan& plan, BoundExpressions conditions);

// A side whose rows are kept without a match can take only what is above the join. One whose rows
// are dropped without a match can take the join's own conditions.
void PushIntoJoin(LogicalPlan& plan, LogicalJoin& join, BoundExpressions& above) {
  using enum LogicalJoin::Kind;
  BoundExpressions own;
  for (BoundExpression& condition : std::exchange(join.conditions, {}))
    SplitConjuncts(std::move(condition), own);
  if (join.kind == kInner && !join.is_as_of) Append(std::exchange(above, {}), own);
  const ColumnSet left = ColumnsGivenBy(plan.inputs[0]);
  const ColumnSet right = ColumnsGivenBy(plan.inputs[1]);
  BoundExpressions to_left;
  BoundExpressions to_right;
  if (!join.tracks_right()) to_left = TakeThoseOver(left, above);
  if (join.kind == kRight) to_right = TakeThoseOver(right, above);
  if (!join.gives_unmatched_left()) Append(TakeThoseOver(left, own), to_left);
  if (!join.tracks_right()) Append(TakeThoseOver(right, own), to_right);
  join.conditions = std::move(own);
  PushDown(plan.inputs[0], std::move(to_left));
  PushDown(plan.inputs[1], std::move(to_right));
}

// A condition on keys that are plain columns drops whole groups, and can drop their rows instead.
BoundExpressions TakeThoseOnKeys(const LogicalPlan& plan, const LogicalAggregate& aggregate,
                                 BoundExpressions& conditions) {
  std::vector<uint32_t> outer;
  std::vector<uint32_t> inner;
  for (size_t i = aggregate.hop.has_value(); i < aggregate.keys.size(); ++i) {
    if (!aggregate.keys[i].is_column()) continue;
    outer.push_back(plan.made[i]);
    inner.push_back(aggregate.keys[i].column);
  }
  if (outer.empty()) return {};
  return Renamed(TakeThoseOver({outer.begin(), outer.end()}, conditions), outer, inner);
}

// Leaves `conditions` applied to the rows of `plan`.
void PushDown(LogicalPlan& plan, BoundExpressions conditions) {
  while (auto* filter = plan.As<LogicalFilter>()) {
    BoundExpressions earlier;
    SplitConjuncts(std::move(filter->condition), earlier);
    Append(std::exchange(conditions, std::move(earlier)), conditions);
    plan.Unstack();
  }
  if (auto* join = plan.As<LogicalJoin>()) {
    PushIntoJoin(plan, *join, conditions);
  } else if (const auto* all = plan.As<LogicalUnion>()) {
    for (size_t i = 0; i < plan.inputs.size(); ++i)
      PushDown(plan.inputs[i], Renamed(conditions, plan.made, all->columns[i]));
    conditions.clear();
  } else if (!plan.inputs.empty()) {
    const auto* sort = plan.As<LogicalSort>();
    BoundExpressions below;
    if (const auto* aggregate = plan.As<LogicalAggregate>()) {
      below = TakeThoseOnKeys(plan, *aggregate, conditions);
    } else if (const auto* over = plan.As<LogicalOver>()) {
      below = TakeThoseOver({over->partition.begin(), over->partition.end()}, conditions);
    } else if (!conditions.empty() && (sort == nullptr || !sort->cuts_rows())) {
      below = TakeThoseOver(ColumnsGivenBy(plan.inputs[0]), conditions);
    }
    PushDown(plan.inputs[0], std::move(below));
  }
  StackFilter(std::move(conditions), plan);
}

}  // namespace

void PushDownFilters(LogicalPlan& plan) { PushDown(plan, {}); }

}  // namespace millrace

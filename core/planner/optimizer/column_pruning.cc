#include <algorithm>
#include <utility>

#include "core/planner/optimizer/passes.h"

namespace millrace {
namespace {

// Keeps the items whose column among `made` is wanted.
template <typename Item>
void KeepWanted(std::span<const uint32_t> made, const ColumnSet& wanted, std::vector<Item>& items) {
  std::vector<Item> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (wanted.contains(made[i])) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
}

void KeepWantedColumns(const ColumnSet& wanted, LogicalPlan& plan) {
  KeepWanted(plan.made, wanted, plan.types);
  std::erase_if(plan.made, [&](uint32_t column) { return !wanted.contains(column); });
}

std::vector<uint32_t> Among(const ColumnSet& wanted, const ColumnSet& given) {
  std::vector<uint32_t> both;
  std::ranges::set_intersection(wanted, given, std::back_inserter(both));
  return both;
}

void PruneAggregate(LogicalPlan& plan, LogicalAggregate& aggregate, ColumnSet wanted) {
  // Even rows that are only counted need a column.
  const size_t keys = aggregate.keys.size();
  wanted.insert(plan.made.begin(), plan.made.begin() + static_cast<ptrdiff_t>(keys));
  if (keys == 0 &&
      std::ranges::none_of(plan.made, [&](uint32_t each) { return wanted.contains(each); }))
    wanted.insert(plan.made.front());
  KeepWanted(std::span(plan.made).subspan(keys), wanted, aggregate.outputs);
  KeepWantedColumns(wanted, plan);
  std::vector<LogicalAggregate::State> all = std::exchange(aggregate.states, {});
  std::vector<std::optional<uint32_t>> places(all.size());
  for (LogicalAggregate::Output& output : aggregate.outputs) {
    if (!places[output.state]) {
      places[output.state] = aggregate.states.size();
      aggregate.states.push_back(std::move(all[output.state]));
    }
    output.state = *places[output.state];
  }
}

// Returns whether the operator has anything left to do.
bool PruneOwn(LogicalPlan& plan, ColumnSet& wanted) {
  if (auto* project = plan.As<LogicalProject>()) {
    for (size_t i = project->columns.size(); i-- > 0;) {
      if (wanted.contains(plan.made[i])) AddColumnsOf(project->columns[i], wanted);
    }
    KeepWanted(plan.made, wanted, project->columns);
    KeepWantedColumns(wanted, plan);
    return !plan.made.empty();
  }
  if (auto* over = plan.As<LogicalOver>()) {
    KeepWanted(plan.made, wanted, over->functions);
    KeepWantedColumns(wanted, plan);
    return !plan.made.empty();
  }
  if (auto* aggregate = plan.As<LogicalAggregate>())
    PruneAggregate(plan, *aggregate, std::exchange(wanted, {}));
  if (auto* all = plan.As<LogicalUnion>()) {
    for (std::vector<uint32_t>& columns : all->columns) KeepWanted(plan.made, wanted, columns);
    KeepWantedColumns(std::exchange(wanted, {}), plan);
  }
  if (plan.As<LogicalScan>() != nullptr)
    std::ranges::replace_if(
        plan.made, [&](uint32_t each) { return !wanted.contains(each); }, kUnusedColumn);
  return true;
}

// `wanted` may have columns of other operators too.
void Prune(LogicalPlan& plan, ColumnSet wanted, const ColumnSet& spared, bool is_root) {
  wanted.insert(spared.begin(), spared.end());
  while (!PruneOwn(plan, wanted)) plan.Unstack();
  ColumnSet passed_on = wanted;
  ForEachReference(plan.op, [&](uint32_t& column) { wanted.insert(column); });
  for (LogicalPlan& input : plan.inputs) Prune(input, wanted, spared, /*is_root=*/false);

  const auto of_input = [&](size_t index, const ColumnSet& columns) {
    return Among(columns, ColumnsGivenBy(plan.inputs[index]));
  };
  if (auto* project = plan.As<LogicalProject>()) project->kept = of_input(0, wanted);
  if (auto* over = plan.As<LogicalOver>()) over->columns = of_input(0, wanted);
  if (auto* sort = plan.As<LogicalSort>(); sort != nullptr && !is_root)
    sort->columns = of_input(0, passed_on);
  if (auto* join = plan.As<LogicalJoin>()) {
    for (const BoundExpression& condition : join->conditions) AddColumnsOf(condition, passed_on);
    join->left_columns = of_input(0, passed_on);
    join->right_columns = of_input(1, passed_on);
  }
}

// With `needs_order` false, no operator above minds in what order the rows come.
void DropSorts(LogicalPlan& plan, bool needs_order) {
  const auto only_orders = [](const LogicalSort* sort) {
    return sort != nullptr && !sort->cuts_rows();
  };
  while (!needs_order && only_orders(plan.As<LogicalSort>())) plan.Unstack();
  if (const auto* aggregate = plan.As<LogicalAggregate>())
    needs_order = std::ranges::any_of(aggregate->states, &LogicalAggregate::State::needs_order);
  if (const auto* project = plan.As<LogicalProject>()) {
    needs_order |= std::ranges::count(project->columns, BoundExpression::Kind::kPosition,
                                      &BoundExpression::kind) > 0;
  }
  if (plan.As<LogicalOver>() != nullptr) needs_order = false;  // It has tie-breakers of its own.
  if (plan.As<LogicalSort>() != nullptr) needs_order = true;
  const auto* join = plan.As<LogicalJoin>();
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    if (join != nullptr && i == 1)
      needs_order =
          join->is_as_of || (needs_order && (join->gives_pairs() || join->tracks_right()));
    DropSorts(plan.inputs[i], needs_order);
  }
}

}  // namespace

void PruneColumns(LogicalPlan& plan, const ColumnSet& spared) {
  const std::vector<uint32_t>& shown = std::get<LogicalSort>(plan.op).columns;
  Prune(plan, {shown.begin(), shown.end()}, spared, /*is_root=*/true);
}

void DropUnneededSorts(LogicalPlan& plan) { DropSorts(plan, true); }

}  // namespace millrace

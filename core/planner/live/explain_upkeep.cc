#include "core/planner/live/explain_upkeep.h"

#include <algorithm>

#include "core/planner/sql/explain.h"

namespace millrace::sql {
namespace {

// Indexed by Upkeep::Kind.
constexpr std::string_view kHoldings[] = {
    "the constant rows",
    "nothing, and looks each row up as it comes",
    "the latest row of each key",
    "the rows of the interval",
    "the last rows of each partition",
    "the totals of open sessions",
    "the totals of open windows",
    "its totals",
    "the totals of the newest windows",
    "the totals of recent slices",
    "every row, and grows without bound",
    "the leading rows",
    "the newest windows",
    "recent rows",
};

bool HoldsValues(const LogicalAggregate::State& state) {
  return state.tag == "sequence" || state.tag == kValuesState || state.tag == kIntegerValuesState ||
         state.tag == kDistinctState;
}

std::string DescribeState(const LogicalPlan& plan) {
  using enum Upkeep::Kind;
  const Upkeep& upkeep = *plan.upkeep;
  std::string_view growth;
  if (upkeep.kind == kTotals) {
    const LogicalAggregate& aggregate = *plan.As<LogicalAggregate>();
    if (!aggregate.keys.empty()) growth = "its groups";
    if (std::ranges::any_of(aggregate.states, HoldsValues)) growth = "its values";
  }
  if (upkeep.partition_keys > 0 ||
      (upkeep.kind == kAsOfJoin && !plan.As<LogicalJoin>()->keys.empty()) ||
      (upkeep.kind == kLag && !plan.As<LogicalOver>()->partition.empty()))
    growth = "its keys";
  return absl::StrCat("holds ", kHoldings[static_cast<size_t>(upkeep.kind)],
                      growth.empty() ? "" : "; unbounded unless there is an end to ", growth);
}

bool IsKeptUp(const LogicalPlan& plan, const Catalog& catalog) {
  if (const auto* scan = plan.As<LogicalScan>())
    return catalog.tables[scan->table].info.key.empty();
  return std::ranges::any_of(plan.inputs, [&](const LogicalPlan& input) {
    return (input.upkeep == nullptr || !input.upkeep->is_materialized()) &&
           IsKeptUp(input, catalog);
  });
}

}  // namespace

std::vector<std::string> ExplainUpkeep(const Context& context, const LogicalPlan& root,
                                       const LivePlan& live) {
  return Explain(context, root, [&](const LogicalPlan& plan) -> std::string {
    if (plan.upkeep != nullptr) return "kept up: " + DescribeState(plan);
    if (const auto* scan = plan.As<LogicalScan>()) {
      if (!IsKeptUp(plan, context.catalog)) return "its present rows";
      if (live.inputs[scan->table].timing == LivePlan::Input::Timing::kOrder)
        return "kept up: holds rows until the watermark passes them";
    }
    return IsKeptUp(plan, context.catalog) ? "kept up" : "at a reading";
  });
}

}  // namespace millrace::sql

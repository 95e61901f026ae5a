// The passes of Rewrite(), in order, and what they share. Columns here go by their own numbers.

#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// Has an aggregate merge slices into hopping windows, or else copies the rows by a join.
void PlanHops(LogicalPlan& plan, absl::FunctionRef<uint32_t()> new_column);

// Moves each condition as near to the scans as it can go. One that needs both sides of an inner
// join is left among that join's.
void PushDownFilters(LogicalPlan& plan);

// Leaves out what no operator above asks for. A scan's `made` then has kUnusedColumn in its place.
inline constexpr uint32_t kUnusedColumn = UINT32_MAX;
void PruneColumns(LogicalPlan& plan, const std::set<uint32_t>& spared);

// Estimates sizes, orders inner joins, builds each join on its smaller side, and finds its keys.
void PlanJoins(LogicalPlan& plan);

void DropUnneededSorts(LogicalPlan& plan);

// Tells a window function how many ranks the filter above it passes.
void LimitRanks(LogicalPlan& plan);

using ColumnSet = std::set<uint32_t>;

// Those that an operator above `plan` can use.
ColumnSet ColumnsGivenBy(const LogicalPlan& plan);

void AddColumnsOf(const BoundExpression& expression, ColumnSet& columns);
bool ReadsOnly(const BoundExpression& expression, const ColumnSet& columns);

void ForEachColumnOf(BoundExpression& expression, absl::FunctionRef<void(uint32_t&)> visit);
void ForEachExpression(LogicalPlan::Operator& op, absl::FunctionRef<void(BoundExpression&)> visit);

// Calls `visit` for each place where the operator itself names a column that it reads.
void ForEachReference(LogicalPlan::Operator& op, absl::FunctionRef<void(uint32_t&)> visit);

// Appends the parts of `condition` that are joined by AND, with any that all sides of an OR have.
void SplitConjuncts(BoundExpression condition, BoundExpressions& parts);

// There must be at least one.
BoundExpression AllOf(BoundExpressions parts);

// If `test` compares something of the `left` columns with something of the `right`.
std::optional<LogicalJoin::Predicate> SidesOf(const BoundExpression& test, const ColumnSet& left,
                                              const ColumnSet& right);

// Puts a filter on top of `plan`, if there are any `conditions`.
void StackFilter(BoundExpressions conditions, LogicalPlan& plan);

}  // namespace millrace

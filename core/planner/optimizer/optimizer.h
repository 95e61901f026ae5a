#pragma once

#include <cstdint>
#include <set>

#include "absl/functional/function_ref.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// Shares states, and decides where workers must exchange rows.
void Optimize(LogicalPlan& plan);

// For a plan whose columns have numbers of their own, and which ends with a sort. It pushes filters
// down, orders joins, and drops the sorts and columns that nothing needs, other than `spared`.
void Rewrite(LogicalPlan& plan, absl::FunctionRef<uint32_t()> new_column,
             const std::set<uint32_t>& spared);

// Then makes each operator refer to columns by their places, as an executor needs.
void ResolveColumns(LogicalPlan& plan);

}  // namespace millrace

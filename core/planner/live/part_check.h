#pragma once

#include "core/planner/live/live_plan.h"
#include "core/planner/sql/sql_planner.h"

namespace millrace {

// Refuses a plan that a cluster's parts cannot each keep up alone, since it needs rows together
// that they may not have together. It also fills in the plan's `partitioning`.
absl::Status CheckAgainstParts(LivePlan& plan, const sql::Catalog& catalog);

}  // namespace millrace

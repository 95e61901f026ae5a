#pragma once

#include "core/planner/logical_plan.h"

namespace millrace {

// Rewrites a plan to one that gives the same answer sooner. A window's states are stored, and so
// stay as they were asked for.
void Optimize(LogicalPlan& plan);

}  // namespace millrace

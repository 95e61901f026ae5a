#pragma once

#include <string>
#include <vector>

#include "core/planner/live/live_plan.h"
#include "core/planner/sql/context.h"

namespace millrace::sql {

// As Explain(), with how each operator is kept up and what it holds.
std::vector<std::string> ExplainUpkeep(const Context& context, const LogicalPlan& root,
                                       const LivePlan& live);

}  // namespace millrace::sql

#pragma once

#include <string>
#include <vector>

#include "core/planner/sql/context.h"

namespace millrace::sql {

// A line for each operator, with its inputs indented under it. Its columns must not yet have been
// resolved to their places.
std::vector<std::string> Explain(const Context& context, const LogicalPlan& plan);

}  // namespace millrace::sql

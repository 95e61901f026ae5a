#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/planner/sql/context.h"

namespace millrace::sql {

// Gives a note for the end of an operator's line.
using Annotator = std::function<std::string(const LogicalPlan&)>;

// A line for each operator, with its inputs indented under it. Its columns must not yet have been
// resolved to their places.
std::vector<std::string> Explain(const Context& context, const LogicalPlan& plan,
                                 const Annotator& annotate = nullptr);

}  // namespace millrace::sql

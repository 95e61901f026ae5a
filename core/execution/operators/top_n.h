#pragma once

#include <memory>

#include "core/execution/operators/sink.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// For a LogicalSort: all rows, the first few, sorted, or the top k. With a limit it holds little
// more than twice that many.
std::unique_ptr<Sink> CreateTopN(const LogicalPlan& plan);

}  // namespace millrace

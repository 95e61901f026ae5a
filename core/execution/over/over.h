#pragma once

#include <memory>

#include "core/execution/operators/sink.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// For a LogicalOver, which must outlive the result. It holds all its rows.
std::unique_ptr<Sink> CreateOver(const LogicalPlan& plan);

}  // namespace millrace

#pragma once

#include <memory>

#include "core/execution/operators/sink.h"
#include "core/execution/window/window.h"

namespace millrace {

// For the LogicalWindow in `plan`. It starts with this worker's share of `window` as that is now,
// and takes no rows. `plan` and `context` must outlive the result.
std::unique_ptr<Sink> CreateWindowReading(const LogicalPlan& plan, Window& window,
                                          const WindowTime& time, EvaluationContext& context);

}  // namespace millrace

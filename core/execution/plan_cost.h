#pragma once

#include <cstdint>

#include "core/planner/logical_plan.h"

namespace millrace {

// The passes that a plan makes over each batch: one for each step of its expressions, and for each
// state and each column that it gives. Each may have a batch of scratch space.
uint64_t CountPasses(const LogicalPlan& plan);

inline uint64_t ScratchBytes(uint64_t passes) { return passes * kBatchRows * sizeof(double); }

}  // namespace millrace

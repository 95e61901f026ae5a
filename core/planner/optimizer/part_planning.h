// Plans for a cluster. Every part runs the same plan over its own rows, and hands over its partial
// results. One more run of it merges those and finishes.

#pragma once

#include <cstdint>
#include <span>

#include "core/planner/planner.h"

namespace millrace {

// Where the rows of a table or an operator are. Each is further from being at hand in a part.
enum class Placement : uint8_t {
  kEverywhere,
  kSpread,  // Each is in one part.
  kMerged,  // Only the run that merges has them.
};

inline Placement PlacementOf(const TableInfo& table) {
  return table.partitioning.parts > 0 ? Placement::kSpread : Placement::kEverywhere;
}

// Replaces the exchanges of a finished plan. Those that are kToOne then go from the parts to the
// run that merges, and none depends on another, so one round serves. What is kToAll each run works
// out for itself.
void PlanForParts(LogicalPlan& root, std::span<const Placement> tables);

}  // namespace millrace

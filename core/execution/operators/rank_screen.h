#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/execution/operators/group_finder.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// Spares a sort most of the rows that cannot be among the first few of their partition: those that
// enough earlier rows have beaten by the first key alone. It gives up if that does not repay it.
class RankScreen {
 public:
  RankScreen(std::vector<uint32_t> partition, SortKey order, uint64_t most_ranks);

  // Those of `rows` that may still have such a rank.
  Mask Pass(const Batch& batch, Mask rows);

  size_t MemoryBytes() const {
    return partitions_.MemoryBytes() + (best_.capacity() * sizeof(uint64_t));
  }

 private:
  void GiveUp();

  std::vector<uint32_t> partition_;
  SortKey order_;
  uint64_t most_ranks_;
  bool has_given_up_ = false;
  uint64_t rows_seen_ = 0;
  uint64_t rows_passed_ = 0;
  GroupFinder finder_;
  AggregateHashTable partitions_{{}, /*keyed=*/true};
  std::vector<uint64_t> best_;  // For each partition, a heap of its least SortPrefix() values.
};

}  // namespace millrace

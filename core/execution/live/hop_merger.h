#pragma once

#include <map>
#include <utility>

#include "core/execution/operators/aggregator.h"

namespace millrace {

// Merges the slices of one hopping window after another. Long windows overlap in most of theirs, so
// runs of slices are merged once and reused. Runs are aligned in time, so a sum rounds the same
// whichever windows are read together.
class HopMerger {
 public:
  using Slices = std::multimap<double, const AggregateHashTable*>;

  // `slices` and `aggregator` must outlive this.
  HopMerger(const Slices& slices, LogicalAggregate::Hop hop, const Aggregator& aggregator);

  // `start` must not fall from one call to the next.
  AggregateHashTable MergeWindow(double start);

 private:
  AggregateHashTable Merge(double start, double end, double longest_run);

  const Slices& slices_;
  const Aggregator& aggregator_;
  double size_;
  double shortest_run_;
  std::map<std::pair<double, double>, AggregateHashTable> runs_;  // By start and length.
};

}  // namespace millrace

#include "core/execution/live/hop_merger.h"

#include <numeric>

namespace millrace {
namespace {

constexpr int64_t kSlicesOfShortestRun = 32;
constexpr double kRunsOfNextRun = 8;

}  // namespace

HopMerger::HopMerger(const Slices& slices, LogicalAggregate::Hop hop, const Aggregator& aggregator)
    : slices_(slices),
      aggregator_(aggregator),
      size_(hop.size),
      shortest_run_(
          static_cast<double>(kSlicesOfShortestRun * std::gcd(static_cast<int64_t>(hop.slide),
                                                              static_cast<int64_t>(hop.size)))) {}

AggregateHashTable HopMerger::MergeWindow(double start) {
  runs_.erase(runs_.begin(), runs_.lower_bound({start, 0}));
  return Merge(start, start + size_, size_);
}

// Each slice goes in with the longest run that has it and lies within the range, or else alone.
AggregateHashTable HopMerger::Merge(double start, double end, double longest_run) {
  AggregateHashTable merged = aggregator_.MakeTable();
  for (auto slice = slices_.lower_bound(start); slice != slices_.end() && slice->first < end;) {
    const auto fits = [&](double length) {
      const double first = FloorTo(slice->first, length);
      return length <= longest_run && first >= start && first + length <= end;
    };
    if (!fits(shortest_run_)) {
      merged.Merge(*slice++->second);
      continue;
    }
    double length = shortest_run_;
    while (fits(length * kRunsOfNextRun)) length *= kRunsOfNextRun;
    const double first = FloorTo(slice->first, length);
    auto run = runs_.find({first, length});
    if (run == runs_.end()) {
      AggregateHashTable parts = Merge(first, first + length, length / kRunsOfNextRun);
      run = runs_.emplace(std::pair(first, length), std::move(parts)).first;
    }
    merged.Merge(run->second);
    slice = slices_.lower_bound(first + length);
  }
  return merged;
}

}  // namespace millrace

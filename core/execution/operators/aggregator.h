#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "core/execution/expression/evaluator.h"
#include "core/execution/operators/direct_groups.h"
#include "core/execution/operators/group_finder.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// Folds rows into hash tables, and reads those out. It holds no totals of its own, so a query's
// one table and a window's many slices are served alike.
class Aggregator {
 public:
  // Both must outlive this.
  Aggregator(const LogicalAggregate& plan, EvaluationContext& context);

  bool keyed() const { return !keys_.empty(); }

  AggregateHashTable MakeTable() const { return {state_types_, keyed()}; }
  std::unique_ptr<DirectGroups> MakeDirectGroups() const {
    const auto is_filtered = [](const Feed& feed) { return feed.filter != nullptr; };
    return keys_.size() == 1 && std::ranges::none_of(feeds_, is_filtered)
               ? DirectGroups::Create(state_types_)
               : nullptr;
  }

  // Evaluates keys and arguments, for any number of calls of Fold() on some of `rows`. An
  // `arrival_time` orders the rows for states that have no other order.
  void SetBatch(const Batch& batch, const Mask& rows, double arrival_time = kMissing);

  // Must be called before Fold() is given another table than last time.
  void ChangeTable() { finder_.Forget(); }

  // Returns how many of `rows` were left out because `admit` refused their group.
  size_t Fold(Mask rows, AggregateHashTable& groups, GroupFinder::Admit admit);

  // Returns false, and adds nothing, if `groups` cannot take the batch.
  bool Fold(const Mask& rows, DirectGroups& groups);

  // Appends each group's keys and outputs to `columns`.
  absl::Status Read(const AggregateHashTable& groups, double seconds_covered,
                    std::span<const std::shared_ptr<Column>> columns) const;

 private:
  // What feeds one state.
  struct Feed {
    EvaluatorPtr filter;
    Mask passed;
    Evaluators arguments;
    DictionaryCache<uint64_t> label_hashes;
    AggregateInput input;
  };

  void ReadOverDistinct(const LogicalAggregate::Output& output, const AggregateHashTable& groups,
                        Column& out) const;

  const LogicalAggregate& plan_;
  Evaluators keys_;
  std::vector<const StateType*> state_types_;
  std::vector<Feed> feeds_;
  GroupFinder finder_;
  std::vector<double> arrival_times_;
};

}  // namespace millrace

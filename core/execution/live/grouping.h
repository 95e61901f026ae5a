#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/execution/live/live_operator.h"
#include "core/execution/operators/aggregator.h"

namespace millrace {

// The aggregates of a live operator, under keys of its choosing. It saves their tables so that they
// can be loaded after a field has gained its type.
class Grouping {
 public:
  // `plan` is a LogicalAggregate, and both it and `context` must outlive this.
  Grouping(const LogicalPlan& plan, BoundExpressions keys, LiveContext& context);

  Aggregator& aggregator() { return aggregator_; }
  const Aggregator& aggregator() const { return aggregator_; }

  // For rows of the batch that the aggregator has been given.
  void Fold(const Mask& rows, AggregateHashTable& groups);

  // Must be called once a table that it has folded into is gone.
  void ForgetTable() { last_table_ = nullptr; }

  // Appends the groups' keys and outputs to `columns`.
  void Read(const AggregateHashTable& groups,
            std::span<const std::shared_ptr<Column>> columns) const;

  // The layout says which state each aggregate reads, by the aggregate's name. It comes first.
  void SaveLayout(WireWriter& out) const;
  void LoadLayout(WireReader& in);
  void Save(const AggregateHashTable& groups, WireWriter& out) const;
  void Load(WireReader& in, AggregateHashTable& groups) const;

  // A u32 count, and then each slice's key and its table.
  template <typename Slice>
  void Save(const std::map<Slice, AggregateHashTable>& slices, WireWriter& out) const {
    out.PutSize(slices.size());
    for (const auto& [slice, groups] : slices) {
      out.Put(slice);
      Save(groups, out);
    }
  }

 private:
  std::vector<Type> KeyTypes() const;

  LiveContext& context_;
  LogicalAggregate plan_;
  NamedColumns outputs_;
  Aggregator aggregator_;
  const AggregateHashTable* last_table_ = nullptr;

  // Of the layout that was loaded.
  std::vector<const StateType*> saved_states_;
  std::vector<uint32_t> sources_;  // For each of its own states, the saved one.
};

// The keys of a LogicalAggregate, without the first.
BoundExpressions KeysAfterTime(const LogicalPlan& plan);

}  // namespace millrace

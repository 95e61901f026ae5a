// An aggregate over a stretch of time that moves on. It holds slices as a Window does.

#include <algorithm>

#include "core/execution/live/grouping.h"
#include "core/execution/live/sliding_range.h"
#include "core/execution/window/slice_tree.h"

namespace millrace {
namespace {

class SlidingTotals final : public LiveOperator {
 public:
  SlidingTotals(const LogicalPlan& plan, LiveContext& context)
      : LiveOperator(plan, context),
        grouping_(plan, KeysAfterTime(plan), context),
        time_(Evaluator::Create(plan.As<LogicalAggregate>()->keys[0], context.evaluation)),
        range_(upkeep().sliding, context),
        tree_(grouping_.aggregator()),
        previewed_(grouping_.aggregator()) {}

  void Add(size_t /*side*/, const Batch& batch, const Mask& rows) override {
    DropOldSlices();
    grouping_.aggregator().SetBatch(batch, rows);
    range_.Sort({time_->Evaluate(batch, rows).numbers, batch.size}, rows,
                [&](int64_t slice, const Mask& same) {
                  (context_.previews ? previewed_ : tree_).Modify(slice, [&](auto& groups) {
                    grouping_.Fold(same, groups);
                  });
                });
  }

  // The tree merges an unbroken range. Slices past a long gap are those of stray rows, and are few.
  Snapshot Read(LiveReading& reading) override {
    DropOldSlices();
    const SliceRange range = range_.Read(reading);
    const SliceRange near{range.first, std::min(range.last, range.first + (4 * kMaxWindowSlices))};
    AggregateHashTable groups = grouping_.aggregator().MakeTable();
    WireReader merged(tree_.SavedMerge(near));
    groups.Restore(merged, StateLayout::kTagged);
    const auto merge_from = [&](const SliceTree::Slices& slices, int64_t first) {
      for (auto slice = slices.lower_bound(first);
           slice != slices.end() && slice->first <= range.last; ++slice)
        groups.Merge(slice->second);
    };
    merge_from(tree_.slices(), std::max(near.last + 1, range.first));
    merge_from(previewed_.TakeSlices(), range.first);
    grouping_.ForgetTable();
    if (!grouping_.aggregator().keyed()) groups.EnsureOneGroup();

    RecordBatch rows(plan_.types);
    rows.columns[0]->Resize(groups.size());
    grouping_.Read(groups, std::span(rows.columns).subspan(1));
    return Snapshot::Of(rows);
  }

  uint64_t MemoryBytes() const override { return tree_.MemoryBytes(); }

  std::string_view state_tag() const override { return "sliding totals"; }

  void Save(WireWriter& out) const override { Save(tree_.slices(), out); }

  void TakeShare(WireWriter& out) override {
    DropOldSlices();
    Save(out);
    Save(previewed_.TakeSlices(), out);
    grouping_.ForgetTable();
  }

  void Load(WireReader& in) override {
    grouping_.LoadLayout(in);
    range_.Load(in);
    for (size_t left = in.GetSize(); left > 0 && in.ok(); --left)
      tree_.Modify(in.Get<int64_t>(), [&](auto& groups) { grouping_.Load(in, groups); });
  }

 private:
  void Save(const SliceTree::Slices& slices, WireWriter& out) const {
    grouping_.SaveLayout(out);
    range_.Save(out);
    grouping_.Save(slices, out);
  }

  void DropOldSlices() {
    const int64_t first = range_.FirstKept();
    if (tree_.slices().empty() || tree_.slices().begin()->first >= first) return;
    tree_.DropBefore(first);
    grouping_.ForgetTable();
  }

  Grouping grouping_;
  EvaluatorPtr time_;
  SlidingRange range_;
  SliceTree tree_;
  SliceTree previewed_;
};

}  // namespace

LiveOperatorPtr CreateSlidingTotals(const LogicalPlan& plan, LiveContext& context) {
  return std::make_unique<SlidingTotals>(plan, context);
}

}  // namespace millrace

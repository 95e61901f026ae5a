// The operators of a view that are kept up as rows arrive. Each pushes its rows to the one above.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/execution/expression/evaluator.h"
#include "core/execution/result.h"
#include "core/planner/live/live_plan.h"
#include "core/storage/keyed_table.h"

namespace millrace {

// What the operators of one view share.
struct LiveContext {
  struct Stream {
    const KeyedTable* keyed = nullptr;
    double newest = -kInfinity;       // The time that is shown,
    double settled = -kInfinity;      // and that by which things are freed.
    std::span<const Batch> released;  // By the watermark, in the step under way.
  };

  const LivePlan& plan;
  uint64_t keep_windows = kDefaultKeptWindows;
  bool makes_stream = false;
  std::vector<Stream> streams;
  double clock = -kInfinity;  // The latest arrival.
  bool previews = false;      // The rows being pushed count only for the next reading.
  EvaluationContext evaluation;
  LeftOutRows left_out;
};

// What the parts of a view say of one reading.
struct LiveReading {
  double now = kMissing;
  uint64_t pending = 0;
  double asks_from = kInfinity;  // The earliest time of a stream that bears on it.
  double cut_at = -kInfinity;    // Windows before this have been dropped.
};

class LiveOperator {
 public:
  // Both must outlive this.
  LiveOperator(const LogicalPlan& plan, LiveContext& context) : plan_(plan), context_(context) {}
  LiveOperator(const LiveOperator&) = delete;
  virtual ~LiveOperator() = default;

  // It is the input `side` of `parent`.
  void Attach(LiveOperator& parent, size_t side) {
    parent_ = &parent;
    side_ = side;
  }

  virtual void Add(size_t side, const Batch& batch, const Mask& rows) = 0;

  // Its inputs have advanced, the right one first, and no row from before `watermark` is to come.
  virtual void Advance(double /*watermark*/) {}

  // For a stream from a query: rows up to that time are lacking.
  virtual void StartAfter(double /*time*/) {}

  // Pushes what would come out if no more rows came. Its inputs have done so.
  virtual void Preview() {}

  // For one that holds what a reading starts from. It forgets the rows that were previewed.
  virtual Snapshot Read(LiveReading& /*reading*/) { return {}; }

  // In a cluster's part, in place of that: saves what it holds, and then likewise what was
  // previewed. Load() adds such bytes to what it has.
  virtual void TakeShare(WireWriter& /*out*/) {}

  virtual uint64_t MemoryBytes() const { return 0; }

  // These bytes are stored. Load() fails `in` unless it can go on from them.
  virtual void Save(WireWriter& /*out*/) const {}
  virtual void Load(WireReader& /*in*/) {}

  // Says whose bytes they are. Empty if it has none.
  virtual std::string_view state_tag() const { return ""; }

 protected:
  void Emit(const Batch& batch, const Mask& rows) const {
    if (!rows.Empty() && context_.evaluation.fault.ok()) parent_->Add(side_, batch, rows);
  }

  // They take the ordinals from `ordinal` on.
  void Emit(const RecordBatch& rows, uint64_t ordinal) const {
    rows.ForEachBatch([&](Batch batch) {
      batch.ordinal += ordinal;
      Emit(batch, Mask::All(batch.size));
    });
  }

  const Upkeep& upkeep() const { return *plan_.upkeep; }

  // Those at `places` among the columns of an input.
  NamedColumns ColumnsOfInput(size_t side, std::span<const uint32_t> places) const {
    const NamedColumns all = context_.plan.ColumnsOf(plan_.inputs[side]);
    NamedColumns chosen;
    for (const uint32_t place : places) chosen.push_back(all[place]);
    return chosen;
  }

  const LogicalPlan& plan_;
  LiveContext& context_;

 private:
  LiveOperator* parent_ = nullptr;
  size_t side_ = 0;
};

using LiveOperatorPtr = std::unique_ptr<LiveOperator>;

// By the file that has them.
LiveOperatorPtr CreateWindowTotals(const LogicalPlan& plan, LiveContext& context);
LiveOperatorPtr CreateSlidingTotals(const LogicalPlan& plan, LiveContext& context);
LiveOperatorPtr CreateSessionTotals(const LogicalPlan& plan, LiveContext& context);
LiveOperatorPtr CreateRowHolder(const LogicalPlan& plan, LiveContext& context);
LiveOperatorPtr CreateLag(const LogicalPlan& plan, LiveContext& context);
LiveOperatorPtr CreateLookupJoin(const LogicalPlan& plan, LiveContext& context);
LiveOperatorPtr CreateAsOfJoin(const LogicalPlan& plan, LiveContext& context);
LiveOperatorPtr CreateIntervalJoin(const LogicalPlan& plan, LiveContext& context);

}  // namespace millrace

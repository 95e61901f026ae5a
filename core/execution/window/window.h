#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/execution/operators/pipeline.h"
#include "core/execution/result.h"
#include "core/execution/window/group_limiter.h"
#include "core/execution/window/history.h"
#include "core/execution/window/slice_tree.h"
#include "core/vector/timed_rows.h"

namespace millrace {

// The moment of a reading, which is the same on every worker.
struct WindowTime {
  double agreed = -kInfinity;    // By the window's time column, or else the last arrival.
  double heard_at = -kInfinity;  // When a row last came at about that time.
  double now = kMissing;
  double skew = kMissing;  // How far it was from the clock when it last moved.
};

// One worker's share of a window. Rows are folded into their slice as they come, so reading merges
// and never scans. It has no time of its own, and moves only as it is told.
//
// The agreed time can be taken back as far as the settled one. So slices that it has left behind,
// and rows that are late by it, are held unseen until the settled time has passed them too.
class Window {
 public:
  // `plan` is that of any of its readings.
  explicit Window(std::shared_ptr<const QueryPlan> plan);
  Window(const Window&) = delete;

  // For a window by arrival.
  void Add(const Batch& batch, const Mask& rows, double arrival_time);

  // For one with a time column. Rows that are ahead wait in their slices until time gets there.
  void Add(const Batch& batch, const Mask& rows, const TimedRows& timed);

  void TakeBack(double agreed_time);

  // Also frees what `settled_time` has left behind.
  void StandAt(double agreed_time, double settled_time);

  bool IsLate(double time) const { return slicing_.SliceOf(time) < range_.first; }

  // Frees its caches, and the slices that would have left by `time`, but does not move there.
  // A reading that still spans them is then partial.
  void Shed(double time);

  // Whether a Window of that plan would gather just what this one does.
  bool GathersLike(const QueryPlan& plan) const;

  // For a new one: takes over all that `earlier` has gathered. That is the same window, as it was
  // bound before some of its fields had a type.
  void RebindFrom(const Window& earlier);

  // Rows that were kept from before the window was made are never late.
  void EndBackfill(History history);

  // Whether a window of the plan `to` can go on from the totals of one of `from`. They must have
  // the same rows and groups, and each old slice must lie within a new one.
  static bool CanInherit(const QueryPlan& from, const QueryPlan& to);

  // For a new one of that kind, which has had the rows kept. Those then serve only for the states
  // and the slices that `earlier` lacks.
  void Inherit(const Window& earlier, const Inheritance& inheritance);

  // All that it has gathered, for a Window made alike to go on from. These bytes are stored.
  std::string Save() const;

  // Adds what any release has saved, to one that stands where that did.
  absl::Status Restore(std::string_view saved);

  // The time that a window of format 1 had come to, which it kept for itself.
  static std::optional<WindowTime> OwnTime(std::string_view saved);

  const LogicalWindow& plan() const { return plan_; }
  SliceTree& tree() { return tree_; }
  const absl::Status& fault() const { return context_.fault; }
  double earliest_time() const { return earliest_time_; }
  const History& history() const { return history_; }

  // For a reading that starts at this slice, whose rows are not late after all.
  LeftOutRows LeftOutBefore(int64_t slice) const;

  // The rows that wait in slices after this one.
  uint64_t RowsAfter(int64_t slice) const;

  // Rises when rows are added or the window moves.
  uint64_t revision() const { return revision_; }

  uint64_t MemoryBytes() const { return tree_.MemoryBytes() + limiter_.MemoryBytes(); }

 private:
  struct Waiting {
    uint64_t rows = 0;
    uint64_t revision = 0;  // When it last had one.
  };

  Mask Prepare(Batch batch, Mask rows, double arrival_time);
  void AddByTime(const Batch& batch, const Mask& dated, const Mask& usable, const TimedRows& timed);
  void AddToSlice(int64_t slice, const Mask& rows);
  void AdvanceTo(double agreed_time);
  void MoveTo(int64_t slice);
  void DropStaleWaitingSlices();
  void CountGroupsAgain();

  std::shared_ptr<const QueryPlan> whole_plan_;
  const LogicalWindow& plan_;
  const Slicing& slicing_;
  EvaluationContext context_;
  Pipeline filters_;
  Aggregator aggregator_;
  SliceTree tree_;
  GroupLimiter limiter_;

  SliceRange range_ = {INT64_MIN, INT64_MIN};
  SliceRange settled_ = range_;
  std::map<int64_t, Waiting> waiting_;  // The slices after `range_`.
  std::map<int64_t, Waiting>
      reached_;                       // The others after `settled_`, which may have to wait again.
  std::map<int64_t, uint64_t> late_;  // The rows counted as late in each slice that is held.
  History history_;
  std::optional<int64_t> folding_into_;
  double earliest_time_ = kInfinity;
  LeftOutRows left_out_;
  uint64_t revision_ = 0;
};

}  // namespace millrace

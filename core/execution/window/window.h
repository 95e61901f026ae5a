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
#include "core/execution/window/slice_tree.h"
#include "core/vector/timed_rows.h"

namespace millrace {

// The moment of a reading, which is the same on every worker.
struct WindowTime {
  double agreed = -kInfinity;    // By the window's time column, or else the last arrival.
  double heard_at = -kInfinity;  // When a row last came at about that time.
  double now = kMissing;
};

// One worker's share of a window. Rows are folded into their slice as they come, so reading merges
// and never scans. It has no time of its own, and moves only as it is told.
class Window {
 public:
  // `plan` is that of any of its readings.
  explicit Window(std::shared_ptr<const QueryPlan> plan);
  Window(const Window&) = delete;

  // For a window by arrival.
  void Add(const Batch& batch, const Mask& rows, double arrival_time);

  // For one with a time column. Rows that are ahead wait in their slices until time gets there.
  void Add(const Batch& batch, const Mask& rows, const TimedRows& timed);

  void AdvanceTo(double agreed_time);

  // Frees its caches, and the slices that would have left by `time`, but does not move there.
  void Shed(double time);

  // Whether a Window of that plan would gather just what this one does.
  bool GathersLike(const QueryPlan& plan) const;

  // For a new one: takes over all that `earlier` has gathered. That is the same window, as it was
  // bound before some of its fields had a type.
  void Succeed(const Window& earlier);

  // Rows that were kept from before the window was made are never late.
  void ForgiveLateRows() { left_out_.late = 0; }

  // All that it has gathered, for a Window made alike to go on from. These bytes are stored.
  std::string Save() const;

  // Adds what any release has saved. AdvanceTo() must follow.
  absl::Status Restore(std::string_view saved);

  // The time that a window of format 1 had come to, which it kept for itself.
  static std::optional<WindowTime> OwnTime(std::string_view saved);

  const LogicalWindow& plan() const { return plan_; }
  SliceTree& tree() { return tree_; }
  const absl::Status& fault() const { return context_.fault; }
  double earliest_time() const { return earliest_time_; }
  const LeftOutRows& left_out() const { return left_out_; }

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
  void MoveTo(int64_t slice);
  void DropStaleWaitingSlices();

  std::shared_ptr<const QueryPlan> whole_plan_;
  const LogicalWindow& plan_;
  const Slicing& slicing_;
  EvaluationContext context_;
  Pipeline filters_;
  Aggregator aggregator_;
  SliceTree tree_;
  GroupLimiter limiter_;

  SliceRange range_ = {INT64_MIN, INT64_MIN};
  std::map<int64_t, Waiting> waiting_;  // The slices after it.
  std::optional<int64_t> folding_into_;
  double earliest_time_ = kInfinity;
  LeftOutRows left_out_;
  uint64_t revision_ = 0;
};

}  // namespace millrace

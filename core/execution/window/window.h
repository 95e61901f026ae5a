#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/execution/operators/filter.h"
#include "core/execution/window/group_limiter.h"
#include "core/execution/window/slice_tree.h"
#include "core/execution/window/window_spec.h"

namespace millrace {

// One worker's share of a window. Rows are folded into their slice as they come,
// so reading merges and never scans.
//
// A reading takes three steps. Each worker gives its extent with Hold(); each
// gives a Partial() over the span of the merged extents; and any Window made
// alike merges those with Finish().
class Window {
 public:
  // Rows that passed the filter and were left out.
  struct LeftOut {
    LeftOut& operator+=(const LeftOut& other);
    Json ToJson() const;

    uint64_t late = 0;
    uint64_t no_time = 0;
    uint64_t overflow = 0;
  };

  // `schema` must outlive the window. `time_column` is the stream's.
  static absl::StatusOr<std::unique_ptr<Window>> Create(const Json& spec, const Schema& schema,
                                                        std::optional<size_t> time_column);

  // Adds `rows` or, unless it is a running total, those whose time is not after
  // `horizon`. Rows that fail the filter still move the window on.
  void Add(const Batch& batch, const Mask& rows, double arrival_time, double horizon);

  // Takes account of a time whose row will not be added.
  void AdvanceTime(double time, double arrival_time);

  // Keeps today's slices until Release(), even if newer rows push them out.
  Extent Hold();
  void Release();

  absl::StatusOr<std::string> Partial(const ReadSpec& read, const Span& span);
  absl::StatusOr<Result> Finish(const ReadSpec& read, const Span& span, double now,
                                std::span<const std::string_view> partials);

  // All three steps at once, for a window that is the only share.
  absl::StatusOr<Result> Read(const ReadSpec& read, double now);
  Span SpanAt(double now, bool complete) const { return spec_.SpanOf(extent_, now, complete); }

  // All that it has gathered. A new Window made alike goes on from those bytes exactly as this
  // one would. They are stored, so a later release must still restore them.
  std::string Save() const;
  absl::Status Restore(std::string_view saved);

  const WindowSpec& spec() const { return spec_; }

  // Rises when rows are added or the window moves.
  uint64_t revision() const { return revision_; }

  const LeftOut& left_out() const { return left_out_; }
  uint64_t MemoryBytes() const { return tree_.MemoryBytes() + limiter_.MemoryBytes(); }

 private:
  Window(WindowSpec spec, Filter filter, std::unique_ptr<Aggregation> plan);

  void AddByTime(std::span<const double> times, const Mask& dated, const Mask& wanted);
  void AddToSlice(int64_t slice, const Mask& rows);
  void MoveTo(int64_t slice);
  double SecondsCovered(const Span& span, SliceRange slices) const;

  WindowSpec spec_;
  Filter filter_;
  std::unique_ptr<Aggregation> plan_;
  SliceTree tree_;
  GroupLimiter limiter_;

  Extent extent_;
  SliceRange range_ = {INT64_MIN, INT64_MIN};  // As this worker has seen it.
  std::optional<int64_t> held_from_;
  std::optional<int64_t> folding_into_;
  LeftOut left_out_;
  uint64_t revision_ = 0;
};

}  // namespace millrace

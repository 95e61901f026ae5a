#pragma once

#include <cstdint>
#include <optional>

#include "core/base/json.h"
#include "core/base/time/calendar.h"
#include "core/execution/operators/aggregation.h"

namespace millrace {

// Beyond this, float64 cannot tell one millisecond from the next. No slice's number is larger.
inline constexpr double kMaxTime = 0x1p53;

// Slices from `first` to `last`, both included. Slice i starts at i * every.
struct SliceRange {
  bool empty() const { return first > last; }
  friend bool operator==(const SliceRange&, const SliceRange&) = default;

  int64_t first = 0;
  int64_t last = -1;
};

// How far a window's time has come, on one worker or merged over all.
struct Extent {
  static Extent FromJson(const Json& json);
  Json ToJson() const;

  void Include(const Extent& other);

  Bounds times;  // Of all rows that had a believable one.
  double last_arrival = -kInfinity;
};

// What a reading of a window spans.
struct Span {
  SliceRange slices;
  Bounds covered;  // The time that the feed has really been seen for.
};

struct WindowSpec {
  // `time_column` is the stream's, if it has one.
  static absl::StatusOr<WindowSpec> Parse(const Json& json, const Schema& schema,
                                          std::optional<size_t> time_column);

  // A running total is a window of one endless slice.
  bool running() const { return every == kInfinity; }

  int64_t SliceOf(double time) const {
    return running() ? 0 : static_cast<int64_t>(FloorDivide(time, every));
  }
  double StartOf(int64_t slice) const {
    return running() ? -kInfinity : static_cast<double>(slice) * every;
  }
  double EndOf(int64_t slice) const { return running() ? kInfinity : StartOf(slice + 1); }
  SliceRange EndingWith(int64_t slice) const { return {slice - slice_count + 1, slice}; }

  // With `complete`, the newest slice is left out.
  Span SpanOf(const Extent& extent, double now, bool complete) const;

  // From the start of the first slice to the end of the last; for a running total,
  // the times seen.
  Bounds TimesOf(const Span& span) const;

  AggregationSpec aggregation;
  Json filters;
  double every = kInfinity;
  int64_t slice_count = 1;
  std::optional<double> idle;
  uint64_t max_groups = kDefaultMaxGroups;
};

// The options of one reading.
struct ReadSpec {
  static absl::StatusOr<ReadSpec> Parse(const Json& json, const WindowSpec& window);

  ShapeSpec shape;
  Json parameters;  // The window's, overridden by the reading's.
  bool fill = false;
  bool complete = false;

  // Whether the reading can change although no row has come.
  bool follows_clock = false;
};

}  // namespace millrace

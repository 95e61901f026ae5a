#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/base/time/time_grid.h"

namespace millrace {

// Beyond this, float64 cannot tell one millisecond from the next. No slice's number is larger.
inline constexpr double kMaxTime = 0x1p53;

// Slices from `first` to `last`, both included.
struct SliceRange {
  bool empty() const { return first > last; }
  friend bool operator==(const SliceRange&, const SliceRange&) = default;

  int64_t first = 0;
  int64_t last = -1;
};

// How a window cuts time. A running total is one endless slice.
struct Slicing : TimeGrid {
  bool running() const { return every == kInfinity; }

  int64_t SliceOf(double time) const {
    if (running()) return 0;
    return static_cast<int64_t>(
        IndexOf(is_plain() ? time : std::clamp(time, -kLastDate, kLastDate)));
  }
  double StartOf(int64_t slice) const {
    if (running()) return -kInfinity;
    const double start = TimeOf(static_cast<double>(slice));
    return IsMissing(start) ? std::copysign(kInfinity, slice) : start;
  }
  double EndOf(int64_t slice) const { return running() ? kInfinity : StartOf(slice + 1); }
  SliceRange EndingWith(int64_t slice) const { return {slice - count + 1, slice}; }

  int64_t count = 1;
  MR_FIELDS(every, months, origin, zone, count)  // NOLINT(bugprone-derived-method-shadowing-*)

 private:
  static constexpr double kLastDate = 8e15;
};

}  // namespace millrace

#pragma once

#include <cstdint>

#include "core/base/time/calendar.h"
#include "core/base/word.h"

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

// How a window cuts time: slice i starts at i * every. A running total is one endless slice.
struct Slicing {
  bool running() const { return every == kInfinity; }

  int64_t SliceOf(double time) const {
    return running() ? 0 : static_cast<int64_t>(FloorDivide(time, every));
  }
  double StartOf(int64_t slice) const {
    return running() ? -kInfinity : static_cast<double>(slice) * every;
  }
  double EndOf(int64_t slice) const { return running() ? kInfinity : StartOf(slice + 1); }
  SliceRange EndingWith(int64_t slice) const { return {slice - count + 1, slice}; }

  double every = kInfinity;
  int64_t count = 1;
};

}  // namespace millrace

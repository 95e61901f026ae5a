#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "core/base/limits.h"
#include "core/base/time/calendar.h"
#include "core/base/word.h"

namespace millrace {

// Spreads rows over time at a steady rate.
class Pace {
 public:
  // `rate` is in rows a second, or 0 for no limit.
  explicit Pace(double rate) : rate_(rate) {}

  // The rows to send at once.
  size_t step() const {
    const double rows = rate_ > 0 ? std::ceil(rate_ * kDecodeDelayMs / kSecondMs) : kInfinity;
    return static_cast<size_t>(std::min<double>(rows, kSentFrameRows));
  }

  // Books `rows`, and gives the time at which they may go. Time lost to a stall is not made up in a
  // burst.
  double Book(size_t rows, double now_ms) {
    if (rate_ == 0) return now_ms;
    const double start = due_ms_ < now_ms - kLongestCatchUpMs ? now_ms : due_ms_;
    due_ms_ = start + (static_cast<double>(rows) / rate_ * kSecondMs);
    return start;
  }

 private:
  static constexpr double kLongestCatchUpMs = 100;

  double rate_;
  double due_ms_ = -kInfinity;
};

}  // namespace millrace

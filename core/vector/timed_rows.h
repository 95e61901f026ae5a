#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/simd/number_kernels.h"

namespace millrace {

// The end of a vote on a jump in time, or a jump taken back: the row that decided it, and the
// agreed time after that.
struct TimeRuling {
  bool takes_back() const { return !IsMissing(error_time); }

  uint64_t ordinal = 0;
  double time = 0;
  double error_time = kMissing;  // The agreed time when the rows that were wrong began to come.
};

// One time column of a batch, as runtime/agreed_time.h has judged it. A dated row that is not
// `ahead` moves the agreed time up to its own.
struct TimedRows {
  std::span<const double> times;
  Mask future;    // Too far ahead of the clock to be believed.
  Mask dated;     // All the others that have a time.
  Mask ahead;     // Those of them that were too far ahead of the agreed time to move it.
  Bounds bounds;  // Of the dated rows.
  std::vector<TimeRuling> rulings;
};

}  // namespace millrace

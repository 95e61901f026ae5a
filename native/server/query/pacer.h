#pragma once

#include <algorithm>

#include "core/base/limits.h"
#include "native/base/task.h"

namespace millrace {

// Times a look at a window, and says how long to wait before the next. However large the window,
// looking then takes at most a fifth of the workers' time.
class Pacer {
 public:
  void Begin() { start_ms_ = SteadyClockMs(); }
  void End() { cost_ms_ = SteadyClockMs() - start_ms_; }

  // `sharers` are all who look at that stream.
  double wait_ms(size_t sharers = 1) const {
    return std::max(kPublishMs, 4 * cost_ms_ * static_cast<double>(sharers));
  }

 private:
  double start_ms_ = 0;
  double cost_ms_ = 0;
};

}  // namespace millrace

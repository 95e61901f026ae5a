#pragma once

#include <algorithm>

#include "core/base/limits.h"
#include "native/base/task.h"

namespace millrace {

// Times a look at a window, and says how long to wait before the next. However large the window,
// looking then takes at most a fifth of its stream's thread.
class Pacer {
 public:
  template <typename Look>
  auto Time(Look look) {
    const double start = SteadyClockMs();
    auto seen = look();
    cost_ms_ = SteadyClockMs() - start;
    return seen;
  }

  // `sharers` are all who look at that stream.
  double wait_ms(size_t sharers = 1) const {
    return std::max(kPublishMs, 4 * cost_ms_ * static_cast<double>(sharers));
  }

 private:
  double cost_ms_ = 0;
};

}  // namespace millrace

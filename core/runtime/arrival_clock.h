#pragma once

#include <algorithm>
#include <cmath>

#include "core/base/limits.h"
#include "core/base/word.h"

namespace millrace {

// A host's clock, made never to go back. When that steps back, this goes on from where it was, at
// the same pace, and so runs ahead of it.
struct ArrivalClock {
  // Stamps come a little out of order when several threads make them, and that is no step.
  double Tick(double host_time) {
    if (host_time >= latest) {
      lead = 0;
    } else if (host_time + lead < latest - kTimeStepMs) {
      stepped_from = latest - lead;
      lead = latest - host_time;
    } else if (host_time + lead > latest + kTimeStepMs &&
               std::abs(host_time - stepped_from) <= std::min(kOldestStampMs, lead / 2)) {
      lead = latest - host_time;  // The stamp is from before the step, or the step is undone.
    }
    return latest = std::max(latest, host_time + lead);
  }

  static constexpr double kOldestStampMs = 60'000;

  double latest = -kInfinity;
  double lead = 0;                   // Over the host's clock.
  double stepped_from = -kInfinity;  // The host's time at its last step back.
};

}  // namespace millrace

#pragma once

#include <algorithm>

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
      lead = latest - host_time;
    }
    return latest = std::max(latest, host_time + lead);
  }

  double latest = -kInfinity;
  double lead = 0;  // Over the host's clock.
};

}  // namespace millrace

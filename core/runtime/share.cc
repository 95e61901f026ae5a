#include "core/runtime/share.h"

#include <algorithm>

namespace millrace::runtime {

WindowTime Sharing::LatestTime(double now) const {
  WindowTime latest = std::ranges::max_element(shares, {}, [](const Share& each) {
                        return each.time.agreed;
                      })->time;
  for (const Share& share : shares)
    latest.heard_at = std::max(latest.heard_at, share.time.heard_at);
  latest.now = now;
  return latest;
}

}  // namespace millrace::runtime

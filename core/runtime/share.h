// How a question spans a cluster. Each part's engine is asked for its share, and another engine,
// which has the same streams without the parts' rows, is asked to merge them. All have one worker.

#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/execution/window/window.h"

namespace millrace::runtime {

// One part's side of an answer.
struct Share {
  std::vector<std::string> partials;  // One for each exchange.
  std::string view;                   // What a view holds.
  WindowTime time;                    // Where a window stands.
  double gap_end = -kInfinity;  // Rows up to this time are lacking, of a view that is run again.
  bool has_gap = false;
  MR_FIELDS(partials, view, time, gap_end, has_gap)
};

// With no shares, a call answers with its own and no rows.
struct Sharing {
  bool merges() const { return !shares.empty(); }

  // The time of the part that is furthest on. `now` is the reader's.
  WindowTime LatestTime(double now) const;

  std::vector<Share> shares;
  std::map<std::string, std::shared_ptr<const Sharing>> of_views;  // For SQL that names them.
};

// Null outside a cluster.
using SharingPtr = std::shared_ptr<const Sharing>;

}  // namespace millrace::runtime

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/base/archive.h"
#include "core/base/word.h"
#include "core/planner/slicing.h"

namespace millrace {

// How far back a window, or one worker's share of it, has all its rows. One that is made after some
// were evicted has a gap at its beginning.
struct History {
  // Of all the shares, the one with the oldest row knows where the gap ends.
  void Merge(const History& other) {
    if (other.ordinal < ordinal) {
      ordinal = other.ordinal;
      gap_end = other.gap_end;
    } else if (other.ordinal == 0 && other.has_gap) {
      gap_end = std::max(gap_end, other.gap_end);
    }
    has_gap |= other.has_gap;
    state_gap_ends.resize(std::max(state_gap_ends.size(), other.state_gap_ends.size()), -kInfinity);
    for (size_t i = 0; i < other.state_gap_ends.size(); ++i)
      state_gap_ends[i] = std::max(state_gap_ends[i], other.state_gap_ends[i]);
  }

  // For rows up to `time` that it had, and has let go. Of such shares, the latest gap counts.
  void Lose(double time) {
    gap_end = std::max(GapEnd(), time);
    ordinal = 0;
    has_gap = true;
  }

  // For one that was read from bytes.
  bool IsPossible() const {
    const auto possible = [](double end) {
      return end == -kInfinity || std::abs(end) <= 4 * kMaxTime;
    };
    return possible(gap_end) && std::ranges::all_of(state_gap_ends, possible);
  }

  double GapEnd() const { return has_gap ? gap_end : -kInfinity; }
  double GapEndOfState(size_t state) const {
    return state < state_gap_ends.size() ? state_gap_ends[state] : -kInfinity;
  }

  uint64_t ordinal = UINT64_MAX;  // Of the row that `gap_end` was judged by.
  double gap_end = -kInfinity;    // Rows up to and at this time may be missing,
  bool has_gap = false;           // if this is set.
  // Likewise for each state, if any was added to the window later.
  std::vector<double> state_gap_ends;
  MR_FIELDS(ordinal, gap_end, has_gap, state_gap_ends)
};

// What a share must know of the others to take over an earlier window's totals: History::GapEnd()
// of that whole window, and of the new one if it had only the rows kept.
struct Inheritance {
  double earlier_gap_end = -kInfinity;
  double rebuilt_gap_end = -kInfinity;
};

}  // namespace millrace

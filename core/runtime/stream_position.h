#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/archive.h"
#include "core/runtime/agreed_time.h"
#include "core/runtime/arrival_clock.h"

namespace millrace {

// How far a stream has come in its one order. Only its sequencer moves this on, and a worker that
// is told of it can work out which rows are kept and where each window stands.
struct StreamPosition {
  // The stream's time column has one from the start, and any other once a window goes by it.
  struct Clock {
    uint64_t column = 0;
    AgreedTime agreed;
  };

  const Clock* FindClock(size_t column) const {
    const auto found = std::ranges::find(clocks, column, &Clock::column);
    return found == clocks.end() ? nullptr : &*found;
  }

  uint64_t version = 0;      // Of two positions, the later has the higher.
  uint64_t next_number = 0;  // Of the engine's next morsel or operation.
  uint64_t begin_row = 0;    // Rows with lower ordinals are to go, whatever else would keep them.
  uint64_t end_row = 0;      // The next row's ordinal.
  double last_arrival = -kInfinity;
  ArrivalClock arrival_clock;
  double expired_before = -kInfinity;  // How far `keepMs` had evicted when the stream was restored.
  std::vector<Clock> clocks;
  MR_FIELDS(version, next_number, begin_row, end_row, last_arrival, arrival_clock, expired_before,
            clocks)
};

}  // namespace millrace

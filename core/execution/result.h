#pragma once

#include <cstdint>

#include "core/base/json.h"
#include "core/vector/record_batch.h"

namespace millrace {

// Rows that passed a window's filter, and are in none of its slices.
struct LeftOutRows {
  LeftOutRows& operator+=(const LeftOutRows& other) {
    late += other.late;
    no_time += other.no_time;
    overflow += other.overflow;
    return *this;
  }

  uint64_t late = 0;
  uint64_t no_time = 0;
  uint64_t overflow = 0;
};

// What is known of a result beside its rows.
struct ResultInfo {
  // A window's statistics, as users see them.
  Json ToJson() const;

  uint64_t groups = 0;       // Before any limit.
  uint64_t blocks_read = 0;  // Those that the zone maps did not rule out.

  // The rest is of a window. It spans from the start of its first slice to the end of its last, or
  // for a running total the times seen.
  double start = kMissing;
  double end = kMissing;
  LeftOutRows left_out;
  uint64_t ahead = 0;  // Rows that wait in slices which time has not reached.
};

// The finished answer of a query or a window.
struct Result {
  Schema schema;
  RecordBatch frame;
  ResultInfo info;
};

}  // namespace millrace

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/archive.h"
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

// What a reading of a view says, beyond what a window's does.
struct ViewInfo {
  bool is_kept_up = true;
  uint64_t pending = 0;
  double watermark = kMissing;
  double now = kMissing;  // What now() gave, if it was asked.
  uint64_t memory_bytes = 0;
  std::vector<std::string> unseen_fields;
  std::vector<uint32_t> group_columns;

  uint64_t revision = 0;      // It changes whenever the rows may have, other than by the clock.
  bool is_unchanged = false;  // The reader had that revision, and so there are no rows.
  MR_FIELDS(is_kept_up, pending, watermark, now, memory_bytes, unseen_fields, group_columns,
            revision, is_unchanged)
};

// What is known of a result beside its rows.
struct ResultInfo {
  struct OwnStart {
    std::string aggregate;
    double start = 0;
    MR_FIELDS(aggregate, start)
  };

  // A window's or a view's statistics, as users see them.
  Json ToJson() const;

  uint64_t groups = 0;       // Before any limit.
  uint64_t blocks_read = 0;  // Those that the zone maps did not rule out.

  // The rest is of a window. It spans from the start of its first slice to the end of its last, or
  // for a running total the times seen.
  double start = kMissing;
  double end = kMissing;
  double every = kMissing;  // The length of a slice. A running total has none.
  LeftOutRows left_out;
  uint64_t ahead = 0;  // Rows that wait in slices which time has not reached.

  // It lacks rows of the span that it should have, and `start` is where it really begins.
  bool partial = false;
  double gap_end = -kInfinity;       // As in History, even if that is before the span.
  std::vector<OwnStart> own_starts;  // Of the aggregates that begin later still.

  // With no new row, a reading would have the same rows for at least this long.
  double steady_ms = kInfinity;

  std::optional<ViewInfo> view;
  MR_FIELDS(groups, blocks_read, start, end, every, left_out, ahead, partial, gap_end, own_starts,
            steady_ms, view)
};

// The finished answer of a query or a window.
struct Result {
  Schema schema;
  RecordBatch frame;
  ResultInfo info;
};

}  // namespace millrace

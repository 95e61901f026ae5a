// What a Shard and the Coordinator tell each other.

#pragma once

#include <cstdint>
#include <vector>

#include "core/base/wire.h"
#include "core/base/word.h"
#include "core/runtime/stream_metrics.h"

namespace millrace {

// One worker's account of a stream. Its samples are only those since the last report.
struct Report : StreamMetrics {
  // The rows before `end_position`, and after the previous mark, came at `time`.
  struct Arrival {
    double time;
    uint64_t end_position;
  };

  void Save(WireWriter& out) const;
  static Report Load(WireReader& in);

  uint64_t begin_position = 0;  // Of the oldest row that may still be kept.
  uint64_t table_bytes = 0;
  double newest_time = -kInfinity;

  std::vector<Arrival> arrivals;  // Since the last report.
};

// What the rest of the stream means for one worker.
struct Directive {
  uint64_t evict_before = 0;
  double newest_time = -kInfinity;
};

}  // namespace millrace

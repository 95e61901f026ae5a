// What a Shard and the Coordinator tell each other.

#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/wire.h"
#include "core/base/word.h"
#include "core/decode/tally.h"

namespace millrace {

// The statistics that add up over workers.
enum class Counter : uint8_t {
  kRows,
  kRowsIn,
  kEvicted,
  kLostRows,
  kFiltered,
  kDuplicates,
  kUnmatched,
  kSkippedLines,
  kBadLines,
  kFuture,
  kBytesIn,
  kBatches,
  kUnparsedBytes,
  kDroppedBytes,
  kMemoryBytes,
};

inline constexpr std::array<std::string_view, 15> kCounterNames = {
    "rows",       "rowsIn",    "evicted",       "lostRows",     "filtered",
    "duplicates", "unmatched", "skippedLines",  "badLines",     "future",
    "bytesIn",    "batches",   "unparsedBytes", "droppedBytes", "memoryBytes"};

struct Counters {
  uint64_t& operator[](Counter counter) { return values[static_cast<size_t>(counter)]; }
  uint64_t operator[](Counter counter) const { return values[static_cast<size_t>(counter)]; }

  Counters& operator+=(const Counters& other) {
    for (size_t i = 0; i < values.size(); ++i) values[i] += other.values[i];
    return *this;
  }

  std::array<uint64_t, kCounterNames.size()> values{};
};

// One worker's account of a stream.
struct Report {
  // The rows before `end_position`, and after the previous mark, came at `time`.
  struct Arrival {
    double time;
    uint64_t end_position;
  };

  void Save(WireWriter& out) const;
  static Report Load(WireReader& in);

  Counters counters;
  std::vector<uint64_t> bad_values;
  uint64_t begin_position = 0;  // Of the oldest row that may still be kept.
  uint64_t table_bytes = 0;
  double newest_time = -kInfinity;

  // Only those since the last report.
  std::vector<Arrival> arrivals;
  std::vector<Sample> samples;
};

// What the rest of the stream means for one worker.
struct Directive {
  uint64_t evict_before = 0;

  double newest_time = -kInfinity;
  uint64_t others_bytes = 0;  // The memory that it takes on the other workers.
};

}  // namespace millrace

#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/json.h"
#include "core/runtime/coverage.h"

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
  kShortRows,
  kBadLines,
  kPlainLines,  // Those of the bad lines that do not even try to be records.
  kFuture,
  kBytesIn,
  kBatches,
  kUnparsedBytes,
  kDroppedBytes,
  kMemoryBytes,
};

inline constexpr std::array<std::string_view, 17> kCounterNames = {
    "rows",      "rowsIn",       "evicted",       "lostRows",     "filtered",   "duplicates",
    "unmatched", "skippedLines", "shortRows",     "badLines",     "plainLines", "future",
    "bytesIn",   "batches",      "unparsedBytes", "droppedBytes", "memoryBytes"};

struct Counters {
  static Counters FromJson(const Json& json);
  Json ToJson() const;

  uint64_t& operator[](Counter counter) { return values[static_cast<size_t>(counter)]; }
  uint64_t operator[](Counter counter) const { return values[static_cast<size_t>(counter)]; }

  Counters& operator+=(const Counters& other) {
    for (size_t i = 0; i < values.size(); ++i) values[i] += other.values[i];
    return *this;
  }

  std::array<uint64_t, kCounterNames.size()> values{};
};

// What became of some input.
struct StreamMetrics {
  // The statistics as users see them. Columns go by name, so `schema` may have changed between.
  Json ToJson(const Schema& schema) const;
  static StreamMetrics FromJson(const Json& json, const Schema& schema);

  // Keeps the newest kMaxSamples.
  void Add(const StreamMetrics& other);

  Counters counters;
  std::vector<uint64_t> bad_values;  // By column. It may stop short where the rest are zero.
  std::vector<Sample> samples;
  Coverage coverage;
  MR_FIELDS(counters, bad_values, samples, coverage)
};

}  // namespace millrace

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/limits.h"
#include "core/base/status.h"

namespace millrace {

// The most input to decode between looks at memory, where looking costs little. It is less for a
// wide stream, whose short lines make long rows.
size_t StepBytes(size_t columns);

// The most input for one morsel: StepBytes(), or more while its rows would fit in a quarter of
// `memory_bytes`, however short its records.
size_t MaxMorselBytes(size_t columns, uint64_t memory_bytes);

// What one worker knows of the memory that all of them hold, against the engine's `memoryBytes`.
//
// A worker tells the others when it has changed by a step, and tells a sequencer with each morsel.
// Together they then pass the limit by at most a step and a morsel each.
class MemoryBudget {
 public:
  MemoryBudget(uint64_t limit, uint32_t workers) : limit_(limit), told_(workers), held_(workers) {}

  uint64_t limit() const { return limit_; }
  uint64_t step() const { return limit_ / 8 / held_.size(); }

  void Hear(uint32_t worker, uint64_t held_bytes) { told_[worker] = held_[worker] = held_bytes; }

  // For what came with a morsel, and may be older than what has been heard since.
  void Expect(uint32_t worker, uint64_t bytes) { held_[worker] = std::max(told_[worker], bytes); }

  // Refuses input once all the workers together hold the limit.
  absl::Status Admit() const;

 private:
  uint64_t limit_;
  std::vector<uint64_t> told_;
  std::vector<uint64_t> held_;
};

}  // namespace millrace

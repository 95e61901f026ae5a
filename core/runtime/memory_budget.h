#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/limits.h"
#include "core/base/status.h"

namespace millrace {

// The most input to decode between looks at memory, where looking costs little. It is less for a
// wide stream, whose short lines make long rows.
size_t StepBytes(size_t columns);

// One worker's part in holding an engine to its `memoryBytes`.
//
// Workers share no memory, and news of the others waits behind the input already dealt. So a worker
// that has grown by a step confers: it tells what it holds, and decodes no more dealt input until
// it has heard back. Together they then pass the limit by at most a step and a batch each.
class MemoryBudget {
 public:
  explicit MemoryBudget(uint64_t limit = kDefaultMemoryBytes, uint32_t workers = 1)
      : limit_(limit), workers_(workers) {}

  void HearOfOthers(uint64_t bytes) { others_bytes_ = bytes; }

  // Refuses input once all the workers together hold the limit.
  absl::Status Admit(uint64_t own_bytes) const;

  // To be asked after each batch. If it says so, the worker is taken to confer.
  bool MustConfer(uint64_t own_bytes);

  // The most input for one batch: StepBytes(), or more while its rows would fit in a quarter of the
  // limit, however short its records.
  size_t MaxBatchBytes(size_t columns) const;

 private:
  uint64_t limit_;
  uint32_t workers_;
  uint64_t others_bytes_ = 0;
  uint64_t least_bytes_ = 0;  // Since this worker last conferred.
};

}  // namespace millrace

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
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

// What one stream takes on one worker, or all the snapshots there.
struct Holding {
  static constexpr uint64_t kSnapshots = 0;

  friend bool operator==(const Holding&, const Holding&) = default;

  uint64_t holder = kSnapshots;  // Or a stream's id.
  uint64_t bytes = 0;
};

using Holdings = std::vector<Holding>;

// Adds a holder, with no bytes, if it is not there.
uint64_t& BytesOf(uint64_t holder, Holdings& holdings);

// Says whose memory is whose: what the engine or a worker knows of all that the workers hold, and
// who may take more of the engine's `memoryBytes`.
//
// A worker tells the others when it has changed by a step, and tells a sequencer with each morsel.
// Together they then pass a bound by at most a step and a morsel each.
class MemoryBudget {
 public:
  MemoryBudget(uint64_t limit, uint32_t workers) : limit_(limit), told_(workers), held_(workers) {}

  uint64_t limit() const { return limit_; }
  uint64_t step() const { return limit_ / 8 / held_.size(); }

  // All that a worker has. It lists every stream that is open.
  void Hear(uint32_t worker, const Holdings& holdings) { told_[worker] = held_[worker] = holdings; }
  void Hear(uint32_t worker, Holding holding);
  void Forget(uint64_t stream);

  // For what came with a morsel, and may be older than what has been heard since.
  void Expect(uint32_t worker, const Holdings& holdings);

  // Whether a stream must take no more input, once it has `more_bytes`. A stream that is alone may
  // have the whole limit. One of several must leave an eighth of its own size free, so the largest
  // is the first to stop and the rest go on. None is full below a quarter of an even share, however
  // far another has overshot.
  bool IsFull(uint64_t stream, uint64_t more_bytes = 0) const;

  // Then not even input that promises to evict more than it brings is taken.
  bool IsOverrun() const {
    return Total() - std::min(Total(), limit_) > std::max<uint64_t>(limit_ / 8, 4 * kMiB);
  }

  // The refusal of a full stream. `name` is empty if it has none.
  absl::Status Refusal(std::string_view name = "") const;

  uint64_t FreeBytes() const;
  uint64_t TotalOf(uint64_t holder) const;
  uint64_t SnapshotBytes() const { return TotalOf(Holding::kSnapshots); }

  // Snapshots may always have this much. They are given more only up to half of what the streams
  // leave, which is the allowance.
  uint64_t LeastSnapshotAllowance() const { return limit_ / 8; }
  uint64_t SnapshotAllowance() const;

  // A worker's part of `bytes`: an even one, or more if more of the rows are its own.
  uint64_t PartOf(uint64_t bytes, uint32_t worker) const;

 private:
  uint64_t Total() const;
  size_t CountStreams() const;

  uint64_t limit_;
  std::vector<Holdings> told_;
  std::vector<Holdings> held_;
};

// Whether that is a Refusal(), which may pass.
bool IsMemoryFull(const absl::Status& status);

}  // namespace millrace

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/execution/result.h"

namespace millrace {

// An operator that needs all its input before it gives anything: the end of a pipeline.
//
// Each worker adds its own rows. One that works alone then just finishes. Otherwise each takes its
// partial results and sends them on, and whoever gets some merges those and finishes.
class Sink {
 public:
  virtual ~Sink() = default;

  // Ordinals must never fall. Rows that share one, as a join makes, are all on one worker.
  virtual void Add(const Batch& batch, const Mask& rows) = 0;

  // Whether further rows could no longer change the result.
  virtual bool satisfied() const { return false; }

  virtual size_t MemoryBytes() const = 0;

  // Gives all that was added, and starts over. `parts` is 1 unless the exchange is by hash.
  virtual std::vector<std::string> TakePartials(size_t parts) = 0;

  // Their order fixes how sums round. Rows may not be added afterwards.
  virtual absl::Status Merge(std::span<const std::string> partials) = 0;

  // Does about a millisecond of what Finish() needs, and returns whether that was all.
  virtual bool Prepare() { return true; }

  // Gives its output, and starts over.
  virtual absl::StatusOr<RecordBatch> Finish(ResultInfo& info) = 0;
};

// Where a row or a group goes in an exchange by hash.
inline size_t PartOfHash(uint64_t hash, size_t parts) { return ((hash >> 32) * parts) >> 32; }

// Without their labels.
inline uint64_t LeastBytesOfRows(uint64_t rows, std::span<const Type> types) {
  uint64_t row_bytes = 0;
  for (const Type type : types) row_bytes += IsString(type) ? sizeof(uint32_t) : sizeof(double);
  return rows * row_bytes;
}

inline absl::Status CheckPartialWasRead(const WireReader& in) {
  return in.ok() && in.done() ? absl::OkStatus() : BadInput("a partial result is damaged");
}

}  // namespace millrace

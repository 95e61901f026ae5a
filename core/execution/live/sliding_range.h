#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "absl/functional/function_ref.h"
#include "core/execution/live/live_operator.h"

namespace millrace {

// Says which slice a row is in, and which slices a Sliding has at the moment.
//
// By the clock, the instant at each edge is a slice of its own, and so the answer is exact whether
// or not a condition takes that in.
class SlidingRange {
 public:
  // Both must outlive this.
  SlidingRange(const Sliding& sliding, LiveContext& context)
      : sliding_(sliding), context_(context) {}

  int64_t SliceOf(double time) const;

  // Shows `visit` those of `rows` that may yet be needed, slice by slice, and counts the rest.
  void Sort(std::span<const double> times, Mask rows,
            absl::FunctionRef<void(int64_t slice, const Mask& rows)> visit);

  // Earlier ones will never be shown again.
  int64_t FirstKept() const;

  SliceRange Read(LiveReading& reading);

  void Save(WireWriter& out) const;
  void Load(WireReader& in);

 private:
  SliceRange RangeAt(double time) const;
  Mask RowsOf(int64_t slice, std::span<const double> times) const;
  const LiveContext::Stream& stream() const { return context_.streams[*sliding_.table]; }

  const Sliding& sliding_;
  LiveContext& context_;
  std::map<int64_t, uint64_t> ahead_;  // The rows in slices that its stream's time had not reached.
};

}  // namespace millrace

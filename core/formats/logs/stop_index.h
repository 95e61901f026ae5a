#pragma once

#include <algorithm>
#include <array>
#include <functional>

#include "absl/base/optimization.h"
#include "core/base/simd/byte_probe.h"

namespace millrace {

// Lists the quotes, backslashes and controls of some whole, padded lines, a little ahead of their
// parser. So no search waits for the one before, or branches on a field's length.
class StopIndex {
 public:
  void Begin(std::string_view lines) {
    scanned_ = lines.data();
    end_ = lines.data() + lines.size();
    next_ = count_ = 0;
  }

  // The first at or after `p`, which is within the lines and not before any earlier one.
  ABSL_ATTRIBUTE_ALWAYS_INLINE const char* Find(const char* p) {
    for (;; ++next_) {
      while (ABSL_PREDICT_FALSE(next_ == count_)) ScanFrom(std::max(scanned_, p));
      if (stops_[next_] >= p) return stops_[next_];
    }
  }

 private:
  static constexpr size_t kScanBytes = 2048;
  static constexpr int kUsualStops = 6;

  ABSL_ATTRIBUTE_NOINLINE void ScanFrom(const char* p) {
    const char* const end = p + std::min<size_t>(end_ - p, kScanBytes);
    const char** out = stops_.data();
    for (; p < end; p += kWideProbeBytes) {
      uint64_t found = ProbeWidely(p, std::mem_fn(&ByteProbe::StringStops));
      const char** const after = out + std::popcount(found);
      // What is written past `after` is written over.
      do {
#pragma clang loop unroll(full)
        for (int i = 0; i < kUsualStops; ++i, found &= found - 1)
          *out++ = p + std::countr_zero(found);
      } while (ABSL_PREDICT_FALSE(found != 0));
      out = after;
    }
    scanned_ = p;
    next_ = 0;
    count_ = out - stops_.data();
  }

  const char* scanned_ = nullptr;
  const char* end_ = nullptr;
  size_t next_ = 0;
  size_t count_ = 0;
  std::array<const char*, kScanBytes + kUsualStops> stops_;
};

}  // namespace millrace

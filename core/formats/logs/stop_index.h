#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/base/attributes.h"
#include "absl/base/optimization.h"
#include "core/base/limits.h"
#include "core/base/simd/byte_kernels.h"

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

  void ScanFrom(const char* p) {
    scanned_ = p + std::min<size_t>(end_ - p, kScanBytes);
    next_ = 0;
    count_ = ListStringStops(p, scanned_, stops_.data()) - stops_.data();
  }

  const char* scanned_ = nullptr;
  const char* end_ = nullptr;
  size_t next_ = 0;
  size_t count_ = 0;
  std::array<const char*, kScanBytes + (2 * kPaddingBytes)> stops_;
};

}  // namespace millrace

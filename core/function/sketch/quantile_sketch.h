#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/base/attributes.h"
#include "absl/container/inlined_vector.h"
#include "core/base/simd/number_kernels.h"
#include "core/base/wire.h"

namespace millrace {

// Estimates quantiles to within 0.8% of the true value, by counting values in
// buckets: 64 for each power of two. Buckets come from a number's bits, with no
// logarithm, so every platform agrees. Up to kMaxExact values are kept as they
// are, and give exact answers.
//
// The order and batching of input never change an answer.
class QuantileSketch {
 public:
  // `value` must not be missing.
  void Add(double value) {
    bounds_.Include(value);
    ++count_;
    if (octaves_.empty()) {
      AddWhileExact(value);
    } else {
      CountInBucket(value);
    }
  }

  void Merge(const QuantileSketch& other);

  // The least value that a share `q` of all are at or below. It never decreases
  // in `q`, nor leaves the range of the data. Missing for an empty sketch.
  double Quantile(double q) const;

  size_t HeapBytes() const {
    const size_t exact = exact_.capacity() > kInlineValues ? exact_.capacity() : 0;
    return (exact * sizeof(double)) + (octaves_.capacity() * sizeof(Octave));
  }

  void Save(WireWriter& out) const;
  static QuantileSketch Load(WireReader& in);

 private:
  static constexpr size_t kMaxExact = 128;
  static constexpr size_t kInlineValues = 2;  // Many a group has no more in one slice of a window.
  static constexpr int kBucketBits = 6;
  static constexpr int kBucketsPerOctave = 1 << kBucketBits;
  static constexpr int kMantissaBits = 52;

  // Subnormal numbers are scaled up by this many powers of two, to get the full
  // mantissa that bucketing needs.
  static constexpr int kSubnormalOctaves = 64;
  static constexpr double kSubnormalScale = 0x1p64;

  struct Octave {
    int64_t index = 0;
    std::array<uint64_t, kBucketsPerOctave> counts{};
  };

  // Buckets are numbered in the order of their values, with zero alone in 0.
  static int32_t BucketOf(double value) {
    const auto top_bits = [](double x) {
      return static_cast<int32_t>(std::bit_cast<uint64_t>(x) >> (kMantissaBits - kBucketBits));
    };
    const double magnitude = std::abs(value);
    const int32_t bucket = magnitude < std::numeric_limits<double>::min()
                               ? top_bits(magnitude * kSubnormalScale)
                               : top_bits(magnitude) + (kSubnormalOctaves * kBucketsPerOctave);
    return value < 0 ? -bucket : bucket;
  }

  static double MiddleOf(int32_t bucket);

  void CountInBucket(double value) {
    const int32_t bucket = BucketOf(value);
    ++FindOctave(bucket >> kBucketBits).counts[bucket & (kBucketsPerOctave - 1)];
  }

  // Real data fills consecutive octaves, apart from zero and a few strays at the
  // low end, so counting back from the highest usually lands on it.
  ABSL_ATTRIBUTE_ALWAYS_INLINE Octave& FindOctave(int64_t index) {
    if (!octaves_.empty()) {
      const uint64_t back = octaves_.back().index - index;
      if (back < octaves_.size()) {
        Octave& guess = *(&octaves_.back() - back);
        if (guess.index == index) return guess;
      }
    }
    return SearchForOctave(index);
  }

  Octave& SearchForOctave(int64_t index);
  void AddWhileExact(double value);
  void SwitchToBuckets();

  uint64_t count_ = 0;
  Bounds bounds_;
  absl::InlinedVector<double, kInlineValues> exact_;  // Empty once there are octaves.
  std::vector<Octave> octaves_;                       // Sorted, and only those in use.
};

}  // namespace millrace

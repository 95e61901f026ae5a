#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/base/number_kernels.h"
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
  void Add(double value);

  void Merge(const QuantileSketch& other);

  // The least value that a share `q` of all are at or below. It never decreases
  // in `q`, nor leaves the range of the data. Missing for an empty sketch.
  double Quantile(double q) const;

  size_t HeapBytes() const {
    return (exact_.capacity() * sizeof(double)) + (octaves_.capacity() * sizeof(Octave));
  }

  void Save(WireWriter& out) const;
  static QuantileSketch Load(WireReader& in);

 private:
  static constexpr size_t kMaxExact = 128;
  static constexpr int kBucketBits = 6;
  static constexpr int kBucketsPerOctave = 1 << kBucketBits;

  struct Octave {
    int64_t index = 0;
    std::array<uint64_t, kBucketsPerOctave> counts{};
  };

  // Buckets are numbered in the order of their values, with zero alone in 0.
  static int32_t BucketOf(double value);
  static double MiddleOf(int32_t bucket);

  void CountInBucket(double value);
  void SwitchToBuckets();
  Octave& FindOctave(int64_t index);

  uint64_t count_ = 0;
  Bounds bounds_;
  std::vector<double> exact_;    // Empty once there are octaves.
  std::vector<Octave> octaves_;  // Sorted, and only those in use.
};

}  // namespace millrace

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/base/wire.h"

namespace millrace {

// Estimates the number of distinct values: HyperLogLog with 4,096 registers, for
// a relative standard error of 1.6% in 4 KiB. Until it has seen kMaxSparse
// values it keeps a short fingerprint of each, and is then all but exact.
//
// The order and batching of input never change the state.
class DistinctSketch {
 public:
  // `hash` is from HashNumber() or HashText().
  void Add(uint64_t hash) {
    if (registers_.empty()) {
      AddFingerprint(Fingerprint(hash));
      return;
    }
    uint8_t& rank = registers_[hash >> kRankBits];
    rank = std::max(rank, Rank(hash));
  }

  // Acts as if this had also seen all that `other` saw.
  void Merge(const DistinctSketch& other);

  // A whole number; exactly 0 for an empty sketch.
  double Estimate() const;

  size_t HeapBytes() const {
    return registers_.capacity() + (fingerprints_.capacity() * sizeof(uint32_t));
  }

  void Save(WireWriter& out) const;
  static DistinctSketch Load(WireReader& in);

  // The stored form, which is versioned and which every later release reads.
  std::string ToBytes() const;
  static absl::StatusOr<DistinctSketch> FromBytes(std::string_view bytes);

 private:
  static constexpr int kIndexBits = 12;
  static constexpr int kRankBits = 64 - kIndexBits;
  static constexpr size_t kRegisters = size_t{1} << kIndexBits;
  static constexpr size_t kMaxSparse = 256;

  // From 1 to kRankBits + 1: one more than the zeros that end the hash.
  static uint8_t Rank(uint64_t hash) {
    return std::countr_zero(hash | (uint64_t{1} << kRankBits)) + 1;
  }

  // The hash's top 26 bits, which begin with its register, then its rank in 6.
  static uint32_t Fingerprint(uint64_t hash) {
    return (static_cast<uint32_t>(hash >> 38) << 6) | Rank(hash);
  }

  void AddFingerprint(uint32_t fingerprint);
  void SwitchToRegisters();
  bool IsValid() const;

  // One of the two is empty.
  std::vector<uint32_t> fingerprints_;  // Sorted.
  std::vector<uint8_t> registers_;
};

}  // namespace millrace

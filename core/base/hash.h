// Hashes that are the same on every platform and in every release, as saved
// sketches need. They use only 64-bit products, which WebAssembly has.

#pragma once

#include <cstring>
#include <string_view>

#include "core/base/int128.h"
#include "core/base/word.h"

namespace millrace {

// A bijection in which every input bit affects every output bit. The constants
// are those of SplitMix64.
inline uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

// 2^64 divided by the golden ratio.
inline constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

inline uint64_t HashNumber(double value) {
  return Mix(std::bit_cast<uint64_t>(Canonical(value)) + kGoldenRatio);
}

// An integer that float64 holds exactly hashes as that number does.
inline uint64_t HashInteger(Int128 value) {
  constexpr Int128 kLargestExact = Int128{1} << 53;
  if (value >= -kLargestExact && value <= kLargestExact)
    return HashNumber(static_cast<double>(static_cast<int64_t>(value)));
  return Mix(Mix(static_cast<uint64_t>(value >> 64) + kGoldenRatio) ^ static_cast<uint64_t>(value));
}

// Up to eight bytes as a word, without reading past them.
inline uint64_t ShortWord(std::string_view text) {
  if (text.size() >= 4) {
    const size_t last = text.size() - 4;
    return LoadAs<uint32_t>(text.data()) |
           (uint64_t{LoadAs<uint32_t>(text.data() + last)} << (8 * last));
  }
  if (text.empty()) return 0;
  const auto byte = [&](size_t i) { return uint32_t{static_cast<uint8_t>(text[i])} << (8 * i); };
  return byte(0) | byte(text.size() / 2) | byte(text.size() - 1);
}

inline uint64_t HashText(std::string_view text) {
  uint64_t state = (uint64_t{text.size()} + 2) * kGoldenRatio;
  if (text.size() <= 8) return Mix(state ^ ShortWord(text));
  const size_t last = text.size() - 8;
  for (size_t i = 0; i < last; i += 8) {
    state = Mix(state ^ LoadWord(text.data() + i));
  }
  return Mix(state ^ LoadWord(text.data() + last));
}

}  // namespace millrace

// Text and numbers as 64-bit words.

#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

namespace millrace {

static_assert(std::endian::native == std::endian::little);

// A missing number, date or bool.
inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline bool IsMissing(double value) { return std::isnan(value); }

// The value at `p`, which need not be aligned.
template <typename T>
T LoadAs(const char* p) {
  T value{};
  std::memcpy(&value, p, sizeof(value));
  return value;
}

// The eight bytes at `p`, the first of them lowest.
inline uint64_t LoadWord(const char* p) { return LoadAs<uint64_t>(p); }

// Ones in the lowest `count` bytes, for a count from 1 to 8.
inline uint64_t LowBytes(size_t count) { return ~uint64_t{0} >> (64 - (8 * count)); }

// One bit pattern for each value: no negative zero, and one kind of NaN.
inline double Canonical(double value) { return IsMissing(value) ? kMissing : value + 0.0; }

// Maps numbers to integers that sort the same way.
inline uint64_t OrderedBits(double value) {
  const auto bits = std::bit_cast<uint64_t>(Canonical(value));
  return bits >> 63 ? ~bits : bits | (uint64_t{1} << 63);
}

}  // namespace millrace

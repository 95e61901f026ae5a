// Decimal text to float64, correctly rounded. `shift` scales the value by that
// power of ten before it is rounded, which keeps a change of unit exact.

#pragma once

#include <array>
#include <bit>
#include <optional>
#include <string_view>

#include "absl/base/attributes.h"
#include "core/base/word.h"

namespace millrace {

inline bool IsDigit(char c) { return static_cast<uint8_t>(c - '0') < 10; }

// Reads all of `text`: an optional sign, digits with an optional point, and an
// optional exponent.
std::optional<double> ParseNumber(std::string_view text, int shift = 0);

// Whether `text` is an integer too large for float64 to tell from its
// neighbours.
bool IsUnsafeInteger(std::string_view text);

namespace number_internal {

template <typename T, size_t kCount>
constexpr std::array<T, kCount> PowersOfTen() {
  std::array<T, kCount> powers{1};
  for (size_t i = 1; i < kCount; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}

inline constexpr auto kIntegerPowers = PowersOfTen<uint64_t, 9>();
inline constexpr auto kExactPowers = PowersOfTen<double, 23>();

// Appends the run of digits at `p` to `value`, eight at a time, and returns its
// end. Past 19 digits `value` wraps. With the first byte on the left:
//
//   text      '4' '7' '1' ',' ...
//   digits     04  07  01  1C      text ^ '0'
//   stops      00  00  00  80      the top bit of digit + 0x76: over nine
//   aligned    00 00 00 00 00 04 07 01
//   pairs      0     0     4     71
//   fours      0           471
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* AppendDigits(const char* p, uint64_t& value) {
  for (;; p += 8) {
    uint64_t digits = LoadWord(p) ^ 0x3030303030303030;
    const uint64_t stops = ((digits + 0x7676767676767676) | digits) & 0x8080808080808080;
    const int count = std::countr_zero(stops) / 8;
    if (count == 0) return p;
    digits <<= 64 - (8 * count);
    const uint64_t pairs = ((digits * ((10 << 8) + 1)) >> 8) & 0x00FF00FF00FF00FF;
    const uint64_t fours = ((pairs * ((100 << 16) + 1)) >> 16) & 0x0000FFFF0000FFFF;
    value = (value * kIntegerPowers[count]) + ((fours * ((uint64_t{10000} << 32) + 1)) >> 32);
    if (count < 8) return p + count;
  }
}

}  // namespace number_internal

// The quick way for the usual number, in padded text: JSON's grammar without an
// exponent, and few enough digits that one multiplication or division rounds
// correctly. Returns its end, or null to leave the text to ParseNumber().
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* ReadPlainNumber(const char* p, char point,
                                                                int shift, double& out) {
  using namespace number_internal;
  const bool negative = *p == '-';
  p += negative;
  uint64_t digits = 0;
  const char* end = AppendDigits(p, digits);
  if (end == p || (*p == '0' && end != p + 1)) return nullptr;
  if (*end == point) {
    const char* fraction = end + 1;
    end = AppendDigits(fraction, digits);
    if (end == fraction) return nullptr;
    shift -= static_cast<int>(end - fraction);
  }
  if (end - p > 19 || digits >> 53 != 0 || shift < -22 || (*end | 0x20) == 'e') return nullptr;
  auto value = static_cast<double>(static_cast<int64_t>(digits));
  if (shift < 0) {
    value /= kExactPowers[-shift];
  } else if (shift > 0) {
    value *= kExactPowers[shift];
  }
  out = negative ? -value : value;
  return end;
}

}  // namespace millrace

// Decimal text to integers, exactly, and to float64, correctly rounded. `shift` scales the value by
// that power of ten before it is rounded, which keeps a change of unit exact.

#pragma once

#include <array>
#include <bit>
#include <optional>
#include <string>
#include <string_view>

#include "absl/base/attributes.h"
#include "core/base/int128.h"
#include "core/base/word.h"

namespace millrace {

inline bool IsDigit(char c) { return static_cast<uint8_t>(c - '0') < 10; }

// Reads all of `text`: an optional sign, digits with an optional point, and an
// optional exponent.
std::optional<double> ParseNumber(std::string_view text, int shift = 0);

// Reads all of `text`: an optional sign and digits. Gives nothing beyond 128 bits.
std::optional<Int128> ParseInteger(std::string_view text);

std::string FormatInteger(Int128 value);

// The fewest that read back the same, with an exponent below 0.0001 and from 1e+16 up.
std::string ShortestDigits(double value);

// Whether `text` is an integer too large for float64 to tell from its
// neighbours.
bool IsUnsafeInteger(std::string_view text);

template <typename T, size_t kCount>
constexpr std::array<T, kCount> PowersOfTen() {
  std::array<T, kCount> powers{1};
  for (size_t i = 1; i < kCount; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}

inline constexpr auto kIntegerPowers = PowersOfTen<uint64_t, 20>();
inline constexpr auto kExactPowers = PowersOfTen<double, 23>();

// A number of up to 19 digits, times a power of ten.
struct DecimalNumber {
  // Whether both parts are exact as float64, so that joining them rounds just once.
  bool is_short() const { return digits >> 53 == 0 && power >= -22 && power <= 22; }

  // Correctly rounded.
  double ToDouble() const {
    if (!is_short()) return LongToDouble();
    const auto whole = static_cast<double>(static_cast<int64_t>(digits));
    const double size = power < 0 ? whole / kExactPowers[-power] : whole * kExactPowers[power];
    return negative ? -size : size;
  }

  uint64_t digits = 0;
  int power = 0;
  bool negative = false;

 private:
  double LongToDouble() const;
};

// Eight bytes of text as digits. With the first byte on the left:
//
//   text      '4' '7' '1' ',' ...
//   digits     04  07  01  1C      text ^ '0'
//   stops      00  00  00  80      the top bit of digit + 0x76: over nine
//   aligned    00 00 00 00 00 04 07 01
//   pairs      0     0     4     71
//   fours      0           471
class DigitWord {
 public:
  explicit DigitWord(const char* p) : digits_(LoadWord(p) ^ 0x3030303030303030) {}

  // The digits before the first byte that is not one.
  uint32_t count() const {
    return std::countr_zero(((digits_ + 0x7676767676767676) | digits_) & 0x8080808080808080) / 8U;
  }

  // Of the first `count`, which is from 1 to 8.
  uint64_t Value(uint32_t count) const {
    const uint64_t aligned = digits_ << ((0 - (8 * count)) % 64);
    const uint64_t pairs = ((aligned * ((10 << 8) + 1)) >> 8) & 0x00FF00FF00FF00FF;
    const uint64_t fours = ((pairs * ((100 << 16) + 1)) >> 16) & 0x0000FFFF0000FFFF;
    return (fours * ((uint64_t{10000} << 32) + 1)) >> 32;
  }

 private:
  uint64_t digits_;
};

// Appends the run of digits at `p` to `value`, and returns its end. Past 19 digits
// `value` wraps.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* AppendDigits(const char* p, uint64_t& value) {
  for (;; p += 8) {
    const DigitWord word(p);
    const uint32_t count = word.count();
    if (count == 0) return p;
    value = (value * kIntegerPowers[count]) + word.Value(count);
    if (count < 8) return p + count;
  }
}

}  // namespace millrace

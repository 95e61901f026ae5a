// Decimal text to float64, correctly rounded. `shift` scales the value by that
// power of ten before it is rounded, which keeps a change of unit exact.

#pragma once

#include <array>
#include <bit>
#include <optional>
#include <string_view>

#include "absl/base/attributes.h"
#include "absl/base/optimization.h"
#include "core/base/word.h"

namespace millrace {

inline bool IsDigit(char c) { return static_cast<uint8_t>(c - '0') < 10; }

// Reads all of `text`: an optional sign, digits with an optional point, and an
// optional exponent.
std::optional<double> ParseNumber(std::string_view text, int shift = 0);

// Whether `text` is an integer too large for float64 to tell from its
// neighbours.
bool IsUnsafeInteger(std::string_view text);

template <typename T, size_t kCount>
constexpr std::array<T, kCount> PowersOfTen() {
  std::array<T, kCount> powers{1};
  for (size_t i = 1; i < kCount; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}

inline constexpr auto kIntegerPowers = PowersOfTen<uint64_t, 9>();
inline constexpr auto kExactPowers = PowersOfTen<double, 23>();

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

// ReadPlainNumber() for a sign, a change of unit, or more digits than are usual.
const char* ReadLongerNumber(const char* p, char point, int shift, double& out);

// The quick way for the usual number, in padded text: JSON's grammar without an
// exponent, and few enough digits that one multiplication or division rounds
// correctly. Returns its end, or null to leave the text to ParseNumber().
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* ReadPlainNumber(const char* p, char point,
                                                                int shift, double& out) {
  // Up to 15 digits, either whole or with at most 7 before the point and 8 after it.
  const DigitWord first(p);
  const uint32_t leading = first.count();
  if (ABSL_PREDICT_FALSE(leading == 0 || shift != 0 || ((*p == '0') & (leading > 1)))) {
    return ReadLongerNumber(p, point, shift, out);
  }
  uint64_t digits = first.Value(leading);
  const char* end = p + leading;
  const bool fractional = *end == point;
  uint32_t trailing = 0;
  if (fractional || leading == 8) {
    const DigitWord second(end += fractional);
    trailing = second.count();
    if (ABSL_PREDICT_FALSE(trailing == 0 || leading + trailing > 15))
      return ReadLongerNumber(p, point, 0, out);
    digits = (digits * kIntegerPowers[trailing]) + second.Value(trailing);
    end += trailing;
    if (ABSL_PREDICT_FALSE(*end == point || IsDigit(*end)))
      return ReadLongerNumber(p, point, 0, out);
  }
  out = static_cast<double>(static_cast<int64_t>(digits));
  if (fractional) out /= kExactPowers[trailing];
  return (*end | 0x20) == 'e' ? nullptr : end;
}

}  // namespace millrace

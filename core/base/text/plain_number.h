// The quick way to read the usual number, in padded text: JSON's grammar without an exponent, and
// few enough digits that one multiplication or division rounds correctly.

#pragma once

#include <array>
#include <bit>

#include "absl/base/attributes.h"
#include "absl/base/optimization.h"
#include "core/base/simd/byte_probe.h"
#include "core/base/text/number_text.h"

namespace millrace {

// Where the digits lie in a number that fits one probe: by the count of those before any point,
// and then by its size.
using PlacesByShape =
    std::array<std::array<ByteProbe::Places, ByteProbe::kBytes>, ByteProbe::kBytes>;
extern const PlacesByShape kPlacesByShape;

// What to divide those digits by, by the size of the point and all that follows it.
extern const std::array<double, ByteProbe::kBytes> kFractionDivisors;

// Reads the digits of such a number, which may be as many as 19. Returns its end, or null.
const char* ReadPlainDigits(const char* p, char point, DecimalNumber& out);

// ReadPlainNumber() for more digits than are usual.
const char* ReadLongerNumber(const char* p, char point, double& out);

// Returns the number's end, or null to leave the text to ParseNumber(). Nothing branches on its
// sign or on how many digits it has, which a feed varies at random: a minus is read as a leading
// zero.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* ReadPlainNumber(const char* p, char point,
                                                                double& out) {
  static constexpr double kSigns[] = {1, -1};
  const ByteProbe bytes(p);
  const uint32_t negative = *p == '-';
  const uint32_t stops = bytes.NonDigits() ^ negative;
  const uint32_t whole = std::countr_zero(stops);
  const uint32_t most_digits = p[negative] == '0' ? 1 : ByteProbe::kBytes - 1 - negative;
  if (ABSL_PREDICT_FALSE(whole - negative - 1 >= most_digits))
    return ReadLongerNumber(p, point, out);
  if (p[whole] != point) {
    out = bytes.Number(kPlacesByShape[whole][whole]) * kSigns[negative];
    return (p[whole] | 0x20) == 'e' ? nullptr : p + whole;
  }
  const uint32_t size = std::countr_zero(stops & (stops - 1));
  const uint32_t fraction = size - whole;
  if (ABSL_PREDICT_FALSE(size >= ByteProbe::kBytes || fraction == 1))
    return ReadLongerNumber(p, point, out);
  out = bytes.Number(kPlacesByShape[whole][size]) / kFractionDivisors[fraction] * kSigns[negative];
  return (p[size] | 0x20) == 'e' ? nullptr : p + size;
}

// Likewise for an integer that fits 64 bits, with no fraction or exponent after it.
const char* ReadPlainInteger(const char* p, int64_t& out);

}  // namespace millrace

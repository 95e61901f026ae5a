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

// Never in UTF-8. As the `point`, it lets only whole numbers be read.
inline constexpr char kNoPoint = '\xFF';

// How to read a number that fits one probe. For any other, the result fails the test of its range.
struct NumberShape {
  ByteProbe::Places places;
  double divisor;  // Missing if the shape is not a number's.
  double least;    // That it can be, unless it has a leading zero.
};

// By the count of digits before any point, and then by the number's size.
using NumberShapes =
    std::array<std::array<NumberShape, ByteProbe::kBytes + 2>, ByteProbe::kBytes + 1>;
extern const NumberShapes kNumberShapes;

// Reads such a number, and returns its end or null. It does not look at what follows, and calls
// nothing. Nothing branches on how many digits there are, which a feed varies at random.
//
// With `kIsSigned` nothing branches on a minus either, which is read as a leading zero.
template <bool kIsSigned = false>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* ReadShortNumber(const char* p, char point,
                                                                double& out) {
  static constexpr double kSigns[] = {1, -1};
  constexpr uint32_t kPastProbe = ~uint32_t{0} << ByteProbe::kBytes;
  const ByteProbe bytes(p);
  const uint32_t negative = kIsSigned && *p == '-';
  const uint32_t stops = (bytes.NonDigits() | kPastProbe) ^ negative;
  const uint32_t whole = std::countr_zero(stops);
  uint32_t size = whole;
  double number = 0;
  if (p[whole] != point) {
    number = bytes.Number(kNumberShapes[whole][whole].places);
  } else {
    size = std::countr_zero(stops & (stops - 1));
    const NumberShape& shape = kNumberShapes[whole][size];
    number = bytes.Number(shape.places) / shape.divisor;
  }
  const bool is_valid = number >= kNumberShapes[whole - negative][whole - negative].least;
  if (ABSL_PREDICT_FALSE(!is_valid)) return nullptr;
  out = number * kSigns[negative];
  return p + size;
}

// Reads the digits of such a number, which may be as many as 19. Returns its end, or null.
const char* ReadPlainDigits(const char* p, char point, DecimalNumber& out);

// ReadPlainNumber() for a sign, or more digits than are usual.
const char* ReadLongerNumber(const char* p, char point, double& out);

// Returns the number's end, or null to leave the text to ParseNumber().
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* ReadPlainNumber(const char* p, char point,
                                                                double& out) {
  const char* end = ReadShortNumber(p, point, out);
  if (ABSL_PREDICT_FALSE(end == nullptr)) return ReadLongerNumber(p, point, out);
  return (*end | 0x20) == 'e' ? nullptr : end;
}

// Likewise for an integer that fits 64 bits, with no fraction or exponent after it.
const char* ReadPlainInteger(const char* p, int64_t& out);

}  // namespace millrace

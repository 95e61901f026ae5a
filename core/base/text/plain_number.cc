#include "core/base/text/plain_number.h"

namespace millrace {

constinit const PlacesByShape kPlacesByShape = [] {
  PlacesByShape shapes{};
  for (int whole = 1; whole < ByteProbe::kBytes; ++whole) {
    for (int size = whole; size < ByteProbe::kBytes; ++size) {
      ByteProbe::Places& places = shapes[whole][size];
      places.fill(ByteProbe::kNoByte);
      auto place = places.rbegin();
      for (int byte = size - 1; byte >= 0; --byte) {
        if (byte != whole) *place++ = byte;
      }
    }
  }
  return shapes;
}();

constinit const std::array<double, ByteProbe::kBytes> kFractionDivisors = [] {
  std::array<double, ByteProbe::kBytes> divisors{1};
  for (size_t size = 1; size < divisors.size(); ++size) divisors[size] = kExactPowers[size - 1];
  return divisors;
}();

const char* ReadPlainDigits(const char* p, char point, DecimalNumber& out) {
  const bool negative = *p == '-';
  p += negative;
  uint64_t digits = 0;
  const char* end = AppendDigits(p, digits);
  const ptrdiff_t whole = end - p;
  if (whole == 0 || (*p == '0' && whole > 1)) return nullptr;
  ptrdiff_t places = 0;
  if (*end == point) {
    const char* fraction = end + 1;
    end = AppendDigits(fraction, digits);
    places = end - fraction;
    if (places == 0) return nullptr;
  }
  if (whole + places > 19 || (*end | 0x20) == 'e') return nullptr;
  out = {digits, -static_cast<int>(places), negative};
  return end;
}

[[gnu::flatten]] const char* ReadLongerNumber(const char* p, char point, double& out) {
  DecimalNumber number;
  const char* end = ReadPlainDigits(p, point, number);
  if (end == nullptr || !number.is_short()) return nullptr;
  out = number.ToDouble();
  return end;
}

const char* ReadPlainInteger(const char* p, int64_t& out) {
  const ByteProbe bytes(p);
  const uint32_t digits = std::countr_zero(bytes.NonDigits());
  if (digits > 0 && digits < ByteProbe::kBytes && (*p != '0' || digits == 1)) {
    out = static_cast<int64_t>(bytes.Number(kPlacesByShape[digits][digits]));
    return p[digits] == '.' || (p[digits] | 0x20) == 'e' ? nullptr : p + digits;
  }
  const bool negative = *p == '-';
  p += negative;
  uint64_t magnitude = 0;
  const char* end = AppendDigits(p, magnitude);
  if (end == p || (*p == '0' && end != p + 1) || *end == '.' || (*end | 0x20) == 'e')
    return nullptr;
  if (end - p > 19 || magnitude > uint64_t{INT64_MAX} + negative) return nullptr;
  out = static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
  return end;
}

}  // namespace millrace

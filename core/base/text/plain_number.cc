#include "core/base/text/plain_number.h"

namespace millrace {

constinit const NumberShapes kNumberShapes = [] {
  NumberShapes shapes{};
  for (size_t whole = 0; whole < shapes.size(); ++whole) {
    for (size_t size = whole; size < shapes[whole].size(); ++size) {
      NumberShape& shape = shapes[whole][size];
      shape.places.fill(ByteProbe::kNoByte);
      shape.divisor = shape.least = kMissing;
      if (whole == 0 || size >= ByteProbe::kBytes || size == whole + 1) continue;
      shape.divisor = size == whole ? 1 : kExactPowers[size - whole - 1];
      shape.least = whole == 1 ? 0 : kExactPowers[whole - 1];
      auto place = shape.places.rbegin();
      for (size_t byte = size; byte-- > 0;) {
        if (byte != whole) *place++ = byte;
      }
    }
  }
  return shapes;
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
  if (double number = 0; const char* end = ReadShortNumber(p, kNoPoint, number)) {
    out = static_cast<int64_t>(number);
    return *end == '.' || (*end | 0x20) == 'e' ? nullptr : end;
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

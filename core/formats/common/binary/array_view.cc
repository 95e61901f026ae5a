#include "core/formats/common/binary/array_view.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "core/base/json.h"
#include "core/base/simd/number_kernels.h"
#include "core/base/text/number_text.h"
#include "core/base/text/written_number.h"
#include "core/base/time/calendar.h"
#include "core/vector/string_dictionary.h"

namespace millrace {
namespace {

// Every integer below this is a float64.
constexpr double kExactIntegers = 0x1p53;

double HalfToDouble(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double magnitude =
      std::ldexp(exponent == 0 ? fraction : 1024 + fraction, std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? kInfinity : kMissing;
  return bits >> 15 ? -magnitude : magnitude;
}

bool HasExactPower(int exponent) { return std::abs(exponent) < std::ssize(kExactPowers); }

// One multiplication or division, and so one rounding.
void Scale(std::span<double> numbers, int exponent) {
  if (exponent == 0) return;
  const double power = kExactPowers[std::abs(exponent)];
  for (double& number : numbers) number = exponent > 0 ? number * power : number / power;
}

bool AreAllMilliseconds(std::span<const double> numbers) {
  const Bounds bounds = FindBounds(numbers, Mask::All(numbers.size()));
  return bounds.max < kEarliestCompactDate ||
         (bounds.min >= kEarliestLikelySeconds * 1000 && IsPlainlyMilliseconds(bounds.max));
}

}  // namespace

template <typename T>
void ArrayView::BlankMissing(size_t first, std::span<T> out, T blank) const {
  for (const Region& bitmap : layout_.validity) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = Bit(bitmap, first + i) ? out[i] : blank;
  }
}

void ArrayView::ReadNumbers(size_t first, std::span<double> out) const {
  switch (layout_.storage.kind) {
    case Storage::Kind::kNull: std::ranges::fill(out, kMissing); break;
    case Storage::Kind::kFloat: ReadFloats(first, out); break;
    case Storage::Kind::kBits:
      for (size_t i = 0; i < out.size(); ++i) out[i] = Bit(layout_.values, first + i);
      break;
    default: ReadIntegers(first, out);
  }
  BlankMissing(first, out, kMissing);
}

void ArrayView::ReadDates(size_t first, std::span<double> out, DateUnit unit) const {
  const Storage& storage = layout_.storage;
  if (unit < DateUnit::kAuto) {
    ArrayLayout scaled = layout_;
    scaled.storage.exponent += PowerToMilliseconds(unit);
    ArrayView dates(scaled, bytes_);
    dates.holds_dates_ = true;
    return dates.ReadNumbers(first, out);
  }
  ReadNumbers(first, out);
  if (unit == DateUnit::kAuto && storage.exponent == 0 && AreAllMilliseconds(out)) return;
  for (size_t i = 0; i < out.size(); ++i) {
    if (IsMissing(out[i])) continue;
    const bool exact = storage.exponent == 0 && std::abs(out[i]) < kExactIntegers;
    out[i] = exact || !storage.is_integer() ? DateFromFloat(out[i], unit)
                                            : DateFromDigits(LeadingDigits(first + i), unit);
  }
}

void ArrayView::ReadFloats(size_t first, std::span<double> out) const {
  const char* values = Value(first);
  if (layout_.storage.width == sizeof(double)) {
    std::memcpy(out.data(), values, out.size_bytes());
  } else if (layout_.storage.width == sizeof(float)) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = LoadAs<float>(values + (i * sizeof(float)));
  } else {
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = HalfToDouble(LoadAs<uint16_t>(Value(first + i)));
  }
  Scale(out, layout_.storage.exponent);
}

void ArrayView::ReadIntegers(size_t first, std::span<double> out) const {
  const Storage& storage = layout_.storage;
  if (storage.width > sizeof(int64_t)) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = ReadLargeInteger(first + i);
    return;
  }
  const char* values = Value(first);
  WithIntegerType([&]<typename T>(T) {
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = static_cast<double>(LoadAs<T>(values + (i * sizeof(T))));
  });
  if (storage.counts_days) {
    for (double& days : out) days *= kDayMs;
  } else if (storage.exponent != 0) {
    // A number that has been rounded once must not be rounded again.
    const auto exact = [](double number) { return std::abs(number) < kExactIntegers; };
    if (HasExactPower(storage.exponent) && std::ranges::all_of(out, exact))
      return Scale(out, storage.exponent);
    for (size_t i = 0; i < out.size(); ++i) out[i] = ReadLargeInteger(first + i);
  }
}

void ArrayView::ReadInt64s(size_t first, std::span<int64_t> out, std::span<uint8_t> nulls) const {
  const char* values = Value(first);
  WithIntegerType([&]<typename T>(T) {
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = static_cast<int64_t>(+LoadAs<T>(values + (i * sizeof(T))));
  });
  std::ranges::fill(nulls, 0);
  BlankMissing<int64_t>(first, out, 0);
  BlankMissing<uint8_t>(first, nulls, 1);
}

ExactInteger ArrayView::IntegerAt(size_t row) const {
  const Storage& storage = layout_.storage;
  if (!IsPresent(row)) return {};
  if (!storage.is_integer()) return ExactInteger::FromFloat(NumberAt(row));
  if (const std::optional<int64_t> value = Narrowed(row); value && storage.is_whole())
    return {ExactInteger::State::kPresent, *value};
  return ExactInteger::FromText(Digits(row), storage.exponent);
}

double ArrayView::NumberAt(size_t row) const {
  double number = 0;
  ReadNumbers(row, {&number, 1});
  return number;
}

std::string ArrayView::Spell(size_t row) const {
  if (layout_.storage.is_whole() && !layout_.storage.counts_days) return Digits(row);
  const double number = NumberAt(row);
  // Fifteen digits give back any number that was written with as few.
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.15g", number);
  return ParseNumber(text.data()) == number ? text.data() : Json(number).Write();
}

DecimalNumber ArrayView::LeadingDigits(size_t row) const {
  const int exponent = layout_.storage.exponent;
  if (const std::optional<int64_t> value = Narrowed(row)) {
    const auto bits = static_cast<uint64_t>(*value);
    return {*value < 0 ? 0 - bits : bits, exponent, *value < 0};
  }
  const std::string digits = Digits(row);
  WrittenNumber number;
  number.Read(digits);
  number.leading.power += exponent;
  return number.leading;
}

std::optional<int64_t> ArrayView::Narrowed(size_t row) const {
  const Storage& storage = layout_.storage;
  if (storage.width < sizeof(int64_t)) return std::nullopt;
  const auto low = LoadAs<int64_t>(Value(row));
  bool fits = low >= 0 || storage.kind == Storage::Kind::kSigned;
  for (size_t at = sizeof(low); at < storage.width; at += sizeof(low))
    fits &= LoadAs<int64_t>(Value(row) + at) == low >> 63;
  return fits ? std::optional(low) : std::nullopt;
}

double ArrayView::ReadLargeInteger(size_t row) const {
  if (holds_dates_) return DateFromDigits(LeadingDigits(row), DateUnit::kMilliseconds);
  const Storage& storage = layout_.storage;
  if (const std::optional<int64_t> narrowed = Narrowed(row)) {
    const int64_t low = *narrowed;
    auto number = static_cast<double>(low);
    if (std::abs(number) < kExactIntegers && HasExactPower(storage.exponent)) {
      Scale({&number, 1}, storage.exponent);
      return number;
    }
    // The whole part is exact and over 2^33, so the
    // fraction's own error is too small to carry the sum across a halfway point.
    if (storage.exponent <= -4 && storage.exponent >= -6) {
      const auto unit = static_cast<int64_t>(kIntegerPowers[-storage.exponent]);
      const int64_t whole = low / unit;
      return static_cast<double>(whole) +
             (static_cast<double>(low % unit) / static_cast<double>(unit));
    }
  }
  return ParseNumber(Digits(row), storage.exponent).value_or(kMissing);
}

std::string ArrayView::Digits(size_t row) const {
  const size_t width = layout_.storage.width;
  std::string digits;
  if (width <= sizeof(int64_t)) {
    WithIntegerType([&]<typename T>(T) { digits = absl::StrCat(+LoadAs<T>(Value(row))); });
    return digits;
  }

  std::array<uint32_t, 8> storage{};
  const std::span limbs = std::span(storage).first(width / sizeof(uint32_t));
  std::memcpy(limbs.data(), Value(row), width);
  const bool negative = layout_.storage.kind == Storage::Kind::kSigned && limbs.back() >> 31;
  if (negative) {
    bool carry = true;
    for (uint32_t& limb : limbs) {
      limb = ~limb + carry;
      carry &= limb == 0;
    }
  }
  // Long division gives eight digits at a time, the last ones first.
  do {
    uint64_t rest = 0;
    for (size_t i = limbs.size(); i-- > 0;) {
      rest = (rest << 32) | limbs[i];
      limbs[i] = static_cast<uint32_t>(rest / kIntegerPowers[8]);
      rest %= kIntegerPowers[8];
    }
    digits.insert(0, absl::StrCat(absl::Dec(rest, absl::kZeroPad8)));
  } while (std::ranges::any_of(limbs, [](uint32_t limb) { return limb != 0; }));
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
  return negative ? "-" + digits : digits;
}

void ArrayView::ReadCodes(size_t first, std::span<uint32_t> out) const {
  const char* values = Value(first);
  WithIntegerType([&]<typename T>(T) {
    // The missing mark of kCodes wraps round to zero.
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = static_cast<uint32_t>(LoadAs<std::make_unsigned_t<T>>(values + (i * sizeof(T)))) + 1;
  });
  BlankMissing(first, out, kMissingCode);
}

}  // namespace millrace

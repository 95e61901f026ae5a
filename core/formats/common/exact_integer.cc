#include "core/formats/common/exact_integer.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/base/text/number_text.h"

namespace millrace {
namespace {

// A number without its point and its last zeros. It is whole just when the exponent is not
// negative.
struct ScaledDigits {
  ScaledDigits(std::string_view number, int shift) : exponent(shift) {
    const size_t mark = std::min(number.find_first_of("eE"), number.size());
    digits = number.substr(0, mark);
    if (mark < number.size()) {
      constexpr int64_t kFar = int64_t{1} << 40;  // More than any text has digits.
      const std::string_view given = number.substr(mark + 1);
      const Int128 power = ParseInteger(given).value_or(given.starts_with('-') ? -kFar : kFar);
      exponent += static_cast<int64_t>(std::clamp<Int128>(power, -kFar, kFar));
    }
    if (const size_t point = digits.find('.'); point != std::string::npos) {
      digits.erase(point, 1);
      exponent -= static_cast<int64_t>(digits.size() - point);
    }

    const size_t last = digits.find_last_not_of("+-0");
    exponent =
        last == std::string::npos ? 0 : exponent + static_cast<int64_t>(digits.size() - last - 1);
    digits = last == std::string::npos ? "0" : digits.substr(0, last + 1);
  }

  std::optional<Int128> ToInteger() const {
    if (exponent < 0 || exponent > std::numeric_limits<Int128>::digits10) return std::nullopt;
    return ParseInteger(digits + std::string(exponent, '0'));
  }

  std::string digits;
  int64_t exponent;
};

}  // namespace

ExactInteger ExactInteger::FromFloat(double number) {
  if (IsMissing(number)) return {};
  if (number < -0x1p63 || number >= 0x1p63) return {State::kOutOfRange};
  if (number != std::floor(number)) return {State::kFraction};
  return {State::kPresent, static_cast<int64_t>(number)};
}

ExactInteger ExactInteger::FromText(std::string_view number, int shift) {
  const ScaledDigits scaled(number, shift);
  if (scaled.exponent < 0) return {State::kFraction};
  const std::optional<Int128> value = scaled.ToInteger();
  if (!value || !FitsInt64(*value)) return {State::kOutOfRange};
  return {State::kPresent, static_cast<int64_t>(*value)};
}

std::optional<Int128> ExactHugeInteger(std::string_view number) {
  return ScaledDigits(number, 0).ToInteger();
}

std::string_view ExactInteger::reason() const {
  return state == State::kFraction
             ? "not a whole number; make the column a number"
             : "beyond the 64 bits of an integer; make the column a number, or a category to keep "
               "every digit";
}

}  // namespace millrace

#include "core/base/text/number_text.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "fast_float/fast_float.h"

namespace millrace {
namespace {

std::optional<double> ParseWhole(std::string_view text) {
  constexpr auto kFormat = fast_float::chars_format::general | fast_float::chars_format::no_infnan |
                           fast_float::chars_format::allow_leading_plus;
  double value = 0;
  const char* end = text.data() + text.size();
  const auto result = fast_float::from_chars(text.data(), end, value, kFormat);
  // Out of range still gives the right zero or infinity.
  if (result.ec == std::errc::invalid_argument || result.ptr != end) return std::nullopt;
  return value;
}

}  // namespace

std::optional<double> ParseNumber(std::string_view text, int shift) {
  const std::optional<double> value = ParseWhole(text);
  if (!value || shift == 0) return value;
  const size_t mark = text.find_first_of("eE");
  int exponent = 0;
  if (mark != std::string_view::npos && !absl::SimpleAtoi(text.substr(mark + 1), &exponent)) {
    return value;  // So far out of range that the shift cannot matter.
  }
  return ParseWhole(absl::StrCat(text.substr(0, mark), "e", int64_t{exponent} + shift));
}

double DecimalNumber::LongToDouble() const {
  return ParseWhole(absl::StrCat(negative ? "-" : "", digits, "e", power)).value_or(kMissing);
}

std::optional<Int128> ParseInteger(std::string_view text) {
  constexpr UInt128 kLargest = ~UInt128{0} >> 1;
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative || text.starts_with('+'));
  UInt128 magnitude = 0;
  for (const char c : text) {
    if (!IsDigit(c) || magnitude > kLargest / 10) return std::nullopt;
    magnitude = (magnitude * 10) + (c - '0');
  }
  if (text.empty() || magnitude > kLargest + negative) return std::nullopt;
  return static_cast<Int128>(negative ? 0 - magnitude : magnitude);
}

std::string FormatInteger(Int128 value) {
  if (FitsInt64(value)) return absl::StrCat(static_cast<int64_t>(value));
  constexpr int64_t kUnit = 1'000'000'000'000'000'000;
  const auto last_digits = static_cast<int64_t>(value % kUnit);
  return absl::StrCat(FormatInteger(value / kUnit),
                      absl::Dec(std::abs(last_digits), absl::kZeroPad18));
}

bool IsUnsafeInteger(std::string_view text) {
  constexpr std::string_view kLargestSafe = "9007199254740992";
  if (text.size() < kLargestSafe.size()) return false;
  text.remove_prefix(std::min(text.find_first_not_of("+-0"), text.size()));
  if (!std::ranges::all_of(text, IsDigit)) return false;
  return text.size() > kLargestSafe.size() ||
         (text.size() == kLargestSafe.size() && text > kLargestSafe);
}

// std::to_chars() would add 100 KB of tables to the module.
std::string ShortestDigits(double value) {
  const double size = std::abs(value);
  const bool is_plain = size == 0 || (size >= 1e-4 && size < 1e16);
  if (is_plain && value == std::trunc(value)) return absl::StrCat(static_cast<int64_t>(value));
  std::array<char, 32> text{};
  for (int digits = is_plain ? 15 : 1; digits <= 17; ++digits) {
    std::snprintf(text.data(), text.size(), is_plain ? "%.*g" : "%.*e", digits - !is_plain, value);
    std::ranges::replace(text, ',', '.');
    if (ParseNumber(text.data()) == value) break;
  }
  return text.data();
}

}  // namespace millrace

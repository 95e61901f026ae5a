#include "core/base/text/number_text.h"

#include <algorithm>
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

bool IsUnsafeInteger(std::string_view text) {
  constexpr std::string_view kLargestSafe = "9007199254740992";
  if (text.size() < kLargestSafe.size()) return false;
  text.remove_prefix(std::min(text.find_first_not_of("+-0"), text.size()));
  if (!std::ranges::all_of(text, IsDigit)) return false;
  return text.size() > kLargestSafe.size() ||
         (text.size() == kLargestSafe.size() && text > kLargestSafe);
}

}  // namespace millrace

// Milliseconds since 1970 and the UTC calendar.

#pragma once

#include <cmath>
#include <optional>

#include "absl/time/civil_time.h"

namespace millrace {

inline constexpr double kSecondMs = 1000;
inline constexpr double kMinuteMs = 60 * kSecondMs;
inline constexpr double kHourMs = 60 * kMinuteMs;
inline constexpr double kDayMs = 24 * kHourMs;

// The number of whole `width`s from zero to `value`, rounded down.
inline double FloorDivide(double value, double width) {
  const double quotient = std::floor(value / width);
  // The division may round up to a whole number that the value is just short of.
  return quotient * width > value ? quotient - 1 : quotient;
}

inline double FloorTo(double value, double width) { return FloorDivide(value, width) * width; }

inline double StartOf(absl::CivilDay day) {
  return static_cast<double>(day - absl::CivilDay(1970)) * kDayMs;
}

// Nothing for a missing time, or one beyond the range of JavaScript's Date.
inline std::optional<absl::CivilDay> DayOf(double time) {
  if (!(std::abs(time) <= 8.64e15)) return std::nullopt;
  return absl::CivilDay(1970) + static_cast<absl::civil_diff_t>(FloorDivide(time, kDayMs));
}

}  // namespace millrace

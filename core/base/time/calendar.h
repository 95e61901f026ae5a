// Milliseconds since 1970 and the UTC calendar.

#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <optional>
#include <string_view>

#include "absl/time/civil_time.h"

namespace millrace {

inline constexpr double kSecondMs = 1000;
inline constexpr double kMinuteMs = 60 * kSecondMs;
inline constexpr double kHourMs = 60 * kMinuteMs;
inline constexpr double kDayMs = 24 * kHourMs;
inline constexpr double kMeanMonthMs = 2'629'746 * kSecondMs;
inline constexpr double kFirstMondayMs = 4 * kDayMs;

inline constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
inline constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

// The number of whole `width`s from zero to `value`, rounded down.
inline double FloorDivide(double value, double width) {
  const double quotient = std::floor(value / width);
  // The division may round up to a whole number that the value is just short of.
  return quotient * width > value ? quotient - 1 : quotient;
}

inline double FloorTo(double value, double width) { return FloorDivide(value, width) * width; }

// `time`, which is truly before `next` but may have been rounded up to it.
inline double Before(double next, double time) {
  return time < next ? time : std::nextafter(next, -HUGE_VAL);
}

// Adds a part of a second to a whole `time`, without rounding up to the next millisecond.
inline double AddFraction(double time, double fraction_ms) {
  return Before(time + (static_cast<int>(fraction_ms) + 1), time + fraction_ms);
}

// The nearest microsecond to a part of a millisecond, short of the next millisecond.
inline int64_t MicrosecondsOf(double fraction_ms) {
  return std::min<int64_t>(std::llround(fraction_ms * 1000), 999);
}

inline double StartOf(absl::CivilDay day) {
  return static_cast<double>(day - absl::CivilDay(1970)) * kDayMs;
}

// Nothing for a missing time, or one beyond the range of JavaScript's Date.
inline std::optional<absl::CivilDay> DayOf(double time) {
  if (!(std::abs(time) <= 8.64e15)) return std::nullopt;
  // Abseil counts its way through the years. <chrono> does not, but has too few of them.
  constexpr int kDaysIn400Years = 146'097;
  const auto days = static_cast<int>(FloorDivide(time, kDayMs));
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(days % kDaysIn400Years))};
  return absl::CivilDay(int{date.year()} + (400 * (days / kDaysIn400Years)), unsigned{date.month()},
                        unsigned{date.day()});
}

}  // namespace millrace

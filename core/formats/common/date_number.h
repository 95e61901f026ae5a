// Dates that are given as numbers, to milliseconds since 1970.

#pragma once

#include <cstdint>
#include <optional>

#include "core/base/text/number_text.h"
#include "core/formats/common/decode_spec.h"

namespace millrace {

// The start of 2001 and the end of 2100.
inline constexpr double kEarliestLikelySeconds = 978'307'200;
inline constexpr double kLatestLikelySeconds = 4'133'980'800;

inline constexpr double kEarliestCompactDate = 19'000'101;

// The power of ten from one of the first four units to milliseconds.
inline int PowerToMilliseconds(DateUnit unit) { return 3 - (3 * static_cast<int>(unit)); }

// The unit, if any, in which `number` is a time from 2001 to 2100.
std::optional<DateUnit> UnitOfTime(double number);

// The time that the digits spell as YYYYMMDD, followed by nothing, hhmm, hhmmss or hhmmssfff. It
// must be from 1900 to 2100, or the 99991231 that stands for never.
std::optional<double> CompactDate(uint64_t digits);

// Also 20260131.0, and 20260131100000.25.
std::optional<double> CompactDateWithFraction(const DecimalNumber& number);

// A quick test that passes the usual numbers which DateUnit::kAuto leaves as they are.
inline bool IsPlainlyMilliseconds(double number) {
  return ((number >= kEarliestLikelySeconds * 1000) & (number <= kLatestLikelySeconds * 1000)) |
         (number < kEarliestCompactDate);
}

// What a number means in a date column. Digits are never rounded up to the next millisecond.
double DateFromDigits(DecimalNumber number, DateUnit unit);
double DateFromFloat(double number, DateUnit unit);

}  // namespace millrace

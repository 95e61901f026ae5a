// The parts of a date. Times here are what a clock reads, so no zone comes into it. Each function
// gives missing for a time that is missing, or beyond the calendar.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

enum class TimeUnit : uint8_t {
  kMicrosecond,
  kMillisecond,
  kSecond,
  kMinute,
  kHour,
  kDay,
  kWeek,
  kMonth,
  kQuarter,
  kYear,
  kDecade,
  // The rest are parts of a date, but have no length.
  kDayOfWeek,  // Sunday is 0.
  kIsoDayOfWeek,
  kDayOfYear,
  kIsoYear,
  kEpoch,
};

inline bool HasLength(TimeUnit unit) { return unit <= TimeUnit::kDecade; }

// By any of SQL's names for it, in any case.
std::optional<TimeUnit> FindTimeUnit(std::string_view name);
std::vector<std::string> TimeUnitNames();

// As SQL's intervals are: a month and a day have no fixed length.
struct Interval {
  // `unit` must have a length.
  static Interval Of(TimeUnit unit);

  // From text such as '90 minutes', '1 day 02:00:00' or '1.5 hours ago'.
  static std::optional<Interval> Parse(std::string_view text);

  friend bool operator==(const Interval&, const Interval&) = default;

  double months = 0;
  double days = 0;
  double ms = 0;
};

double PartOf(double time, TimeUnit unit);

// `unit` must have a length. Weeks start on Monday.
double Truncate(double time, TimeUnit unit);

double MonthsSince1970(double time);

// A day that the month lacks becomes its last.
double AddMonths(double time, double months);

}  // namespace millrace

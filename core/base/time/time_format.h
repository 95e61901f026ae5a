// Times as text, by strftime's patterns.

#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/base/time/time_zone.h"

namespace millrace {

// Refuses a pattern that has an unknown conversion.
absl::Status CheckTimeFormat(std::string_view pattern);

// Beside C's conversions there are DuckDB's: %f is microseconds, %g milliseconds, and %-d has no
// padding. Two are not for users: %E is any part of a second after a point, with no zeros at its
// end, and %:z an offset that always has its minutes. A time beyond the calendar gives nothing.
std::string FormatTime(double instant, std::string_view pattern, const TimeZone& zone);

// The unit of the clock within which a checked pattern's text does not change: a day, an hour, a
// minute or a second. It is 0 if the pattern shows less than a second.
double StepOfTimeFormat(std::string_view pattern);

}  // namespace millrace

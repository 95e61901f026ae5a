#include "core/base/time/time_grid.h"

#include "core/base/time/time_text.h"
#include "core/base/time/time_unit.h"

namespace millrace {

TimeGrid TimeGrid::Every(double ms, const TimeZone& zone) {
  return {.every = ms, .zone = std::fmod(ms, kDayMs) == 0 ? zone : TimeZone()};
}

std::optional<TimeGrid> TimeGrid::Parse(std::string_view duration, const TimeZone& zone) {
  const double ms = ParseDuration(duration).value_or(0);
  if (!(ms > 0)) return std::nullopt;
  TimeGrid grid = Every(ms, zone);
  if (duration.ends_with('w')) grid.origin = kFirstMondayMs;
  if (!duration.ends_with("mo")) return grid;
  if (std::fmod(ms, kMeanMonthMs) != 0) return std::nullopt;
  return TimeGrid{ms, ms / kMeanMonthMs, 0, zone};
}

double TimeGrid::CalendarIndexOf(double time) const {
  const double local = zone.ToLocal(time);
  if (months == 0) return FloorDivide(local - origin, every);
  return FloorDivide(MonthsSince1970(local) - MonthsSince1970(origin), months);
}

double TimeGrid::CalendarTimeOf(double index) const {
  return zone.ToFirstInstant(months == 0 ? origin + (index * every)
                                         : AddMonths(0, MonthsSince1970(origin) + index * months));
}

bool TimeGrid::IsMadeOf(const TimeGrid& finer) const {
  if (finer.months != 0) return zone == finer.zone && std::fmod(months, finer.months) == 0;
  // Every offset in use is a whole number of quarters of an hour.
  if (zone != finer.zone) return finer.is_plain() && std::fmod(15 * kMinuteMs, finer.every) == 0;
  return std::fmod(months != 0 ? kDayMs : every, finer.every) == 0 &&
         std::fmod(origin - finer.origin, finer.every) == 0;
}

}  // namespace millrace

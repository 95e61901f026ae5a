#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/archive.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_zone.h"
#include "core/base/word.h"

namespace millrace {

// Cuts time into numbered stretches, of one length or of whole days or months of a calendar.
struct TimeGrid {
  // From a duration. Weeks start on Monday. `zone` governs only whole days and months.
  static std::optional<TimeGrid> Parse(std::string_view duration, const TimeZone& zone);
  static TimeGrid Every(double ms, const TimeZone& zone);

  bool is_plain() const { return months == 0 && origin == 0 && zone.is_utc(); }

  // Both give missing for missing, and beyond the calendar.
  double IndexOf(double time) const {
    return is_plain() ? FloorDivide(time, every) : CalendarIndexOf(time);
  }
  double TimeOf(double index) const { return is_plain() ? index * every : CalendarTimeOf(index); }

  // Whether each of its stretches is made of whole ones of `finer`.
  bool IsMadeOf(const TimeGrid& finer) const;

  double every = kInfinity;  // The usual length.
  double months = 0;         // If it goes by those.
  double origin = 0;         // The reading of the zone's clocks at which stretch 0 starts.
  TimeZone zone;
  MR_FIELDS(every, months, origin, zone)

 private:
  double CalendarIndexOf(double time) const;
  double CalendarTimeOf(double index) const;
};

}  // namespace millrace

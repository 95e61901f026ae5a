// Written dates and times to milliseconds since 1970.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/status.h"
#include "core/base/time/time_zone.h"
#include "core/base/word.h"

namespace millrace {

// Reads every spelling that cannot be mistaken: ISO 8601, year first with slashes, and those with a
// month's name, web-server log and HTTP dates among them. Digits are never rounded up to the next
// millisecond. A time with no offset is in `zone`.
//
// A `pattern` must have passed CheckTimePattern(), and is then the only spelling. If it is of a
// date alone, any usual clock and zone may follow.
std::optional<double> ParseTime(std::string_view text, std::string_view pattern = "",
                                const TimeZone& zone = {});

// The same in its parts.
struct WrittenTime {
  static std::optional<WrittenTime> Read(std::string_view text, std::string_view pattern = "");

  double Clock() const;  // As it reads, whatever its offset.
  double Instant(const TimeZone& zone) const;

  double whole = 0;  // Seconds of the clock, in milliseconds.
  double fraction_ms = 0;
  std::optional<int> offset_minutes;
};

// Whether `text` starts like 03/04/2031, which only a pattern can settle.
bool HasAmbiguousDayAndMonth(std::string_view text);

// Whether `text` would be a time, by `pattern` if that is not empty, but that it has no offset and
// names a zone that has several: IST, or Europe/Paris.
bool HasAmbiguousZone(std::string_view text, std::string_view pattern = "");

// Refuses a strftime pattern that has an unknown conversion or no year.
absl::Status CheckTimePattern(std::string_view pattern);

// Milliseconds from text such as "250ms", "10s", "5m", "1h", "1d" or "1w". "1mo" is the mean month.
std::optional<double> ParseDuration(std::string_view text);

}  // namespace millrace

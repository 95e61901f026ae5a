// Written dates and times to milliseconds since 1970.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/base/attributes.h"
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

// The quick way for 2031-03-04T10:00:00.123Z, in padded text. A feed's times
// mostly share their minute with the one before, so that is worked out once.
class IsoTimeReader {
 public:
  // Returns the end of the time at `p`, or null to leave it to ParseTime().
  const char* Read(const char* p, double& out);

  // Only for the minute of the last, with seconds and perhaps milliseconds. It calls nothing, and
  // leaves what follows unchecked.
  ABSL_ATTRIBUTE_ALWAYS_INLINE const char* ReadUsual(const char* p, double& out) const {
    if (LoadWord(p) != date_bytes_ || LoadWord(p + 8) != minute_bytes_) return nullptr;
    // Each byte is then a digit's value or 0, and overflows its seven bits if it is out of range.
    constexpr uint64_t kHeadroom = 0x007676767F767A7F;
    uint64_t rest = LoadWord(p + 16) ^ LoadWord(":00.000");
    const bool has_fraction = p[19] == '.';
    rest &= LowBytes(has_fraction ? 7 : 3);
    if ((((rest + kHeadroom) | rest) & 0x8080808080808080) != 0) return nullptr;
    const auto digit = [&](int byte) { return static_cast<int>((rest >> (8 * byte)) & 0xFF); };
    out = minute_ +
          ((digit(1) * 10'000) + (digit(2) * 1000) + (digit(4) * 100) + (digit(5) * 10) + digit(6));
    p += has_fraction ? 23 : 19;
    return *p == 'Z' ? p + 1 : p;
  }

 private:
  // The 16 bytes up to the minute, and their value. They start as no text can.
  uint64_t date_bytes_ = ~uint64_t{0};
  uint64_t minute_bytes_ = ~uint64_t{0};
  double minute_ = 0;
};

}  // namespace millrace

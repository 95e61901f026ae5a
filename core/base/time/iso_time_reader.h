#pragma once

#include <cstdint>

#include "absl/base/attributes.h"
#include "core/base/word.h"

namespace millrace {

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

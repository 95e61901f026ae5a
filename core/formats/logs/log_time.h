#pragma once

#include <array>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/base/attributes.h"
#include "absl/base/optimization.h"
#include "core/base/padded_buffer.h"
#include "core/base/time/calendar.h"
#include "core/base/word.h"

namespace millrace {

// The quick way for 04/Mar/2031:10:00:00 +0100, in padded text. As with an IsoTimeReader, each
// minute is worked out once.
class AccessTimeReader {
 public:
  // Returns false to leave `text` to ParseTime().
  ABSL_ATTRIBUTE_ALWAYS_INLINE bool Read(std::string_view text, double& out) {
    constexpr size_t kSeconds = kShape.find(' ') - 2;
    if (text.size() != kShape.size()) return false;
    const char* const p = text.data();
    const auto tens = static_cast<uint8_t>(p[kSeconds] - '0');
    const auto ones = static_cast<uint8_t>(p[kSeconds + 1] - '0');
    if (tens > 5 || ones > 9) return false;
    const int seconds = (10 * tens) + ones;
    const std::array key = {LoadWord(p), LoadWord(p + 8),
                            (LoadWord(p + kSeconds + 2) << 16) | LoadAs<uint16_t>(p + 16)};
    if (ABSL_PREDICT_FALSE(key[0] != key_[0] || key[1] != key_[1] || key[2] != key_[2])) {
      key_ = key;
      FindMinute(p, seconds);
    }
    out = minute_ + (seconds * kSecondMs);
    return !IsMissing(minute_);
  }

 private:
  static constexpr std::string_view kShape = R"(00/???/0000:00:00:00 ?0000)";

  void FindMinute(const char* p, int seconds);

  std::array<uint64_t, 3> key_ = {};  // All but the seconds.
  double minute_ = kMissing;
};

// Finds the time that a line starts with, and writes it as a date column can read it.
class LeadingTimeReader {
 public:
  // Removes it from padded `text`. The result is padded too, lasts until the next call, and is
  // empty if there is none.
  //
  // Where the year is left out, it is the last in which the time is not after `latest`.
  std::string_view Take(std::string_view& text, double latest);

 private:
  std::string_view Spell(std::string_view written, double latest);
  std::string_view WithYear(int month, int day, std::string_view clock, double latest);

  PaddedBuffer spelt_;

  // The last day that was given a year.
  std::tuple<int, int, double> day_;
  std::string date_;
};

}  // namespace millrace

#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "core/base/padded_buffer.h"
#include "core/base/word.h"

namespace millrace {

// The quick way for 04/Mar/2031:10:00:00 +0100, in padded text. As with an IsoTimeReader, each
// minute is worked out once.
class AccessTimeReader {
 public:
  // Returns false to leave `text` to ParseTime().
  bool Read(std::string_view text, double& out);

 private:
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
  std::tuple<int, int, double> day_ = {};
  std::string date_;
};

}  // namespace millrace

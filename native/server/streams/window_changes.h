#pragma once

#include <deque>
#include <vector>

#include "native/journal/stream_log.h"
#include "native/server/config.h"

namespace millrace {

// What a start must do to bring a stream's stored windows into line with its configuration. What a
// command did to a window stands until the configuration says something new about it.
struct WindowChanges {
  using Entry = StreamLog::WindowEntry;

  // `same_clock` is false if the stream's time column has changed.
  static WindowChanges Between(const std::vector<Entry>& stored, const StreamConfig& config,
                               const StreamSpec& columns, bool same_clock);

  std::deque<Entry> to_restore;  // These come back with their totals.
  std::vector<Entry> to_amend;   // Changed in ways that leave their totals true.
  std::vector<Entry> to_define;  // New, or with no stored totals to lose.
  std::vector<Entry> at_risk;    // Changed or removed, with stored totals.
};

}  // namespace millrace

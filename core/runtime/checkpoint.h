// What is stored of a stream beside its rows. A later release must still read all of it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"
#include "core/execution/window/window.h"
#include "core/runtime/stream_position.h"
#include "core/runtime/stream_spec.h"

namespace millrace {

Json ClockToJson(const AgreedTime& agreed);
AgreedTime ClockFromJson(const Json& json);

struct CheckpointMetadata {
  // Columns go by name, so `schema` may have changed between. One from a journal of format 1 has no
  // clocks but the newest time, which was that of `time_column`.
  Json ToJson(const Schema& schema) const;
  static CheckpointMetadata FromJson(const Json& json, const Schema& schema,
                                     std::string_view time_column);

  // Records how far `keepMs` has evicted, since the stream may come back with a longer one.
  void NoteExpiry(const StreamSpec& spec);

  // For a column whose time only a window of format 1 kept. It does nothing if there is a clock.
  void AdoptClock(size_t column, const WindowTime& time);

  uint64_t begin_row = 0;  // Of the oldest row that may still be kept.
  uint64_t future_rows = 0;
  StreamPosition position;
};

// A window's totals are a u8 of 2, a u32 count of shares, and each share as a u32 length and what
// Window::Save() gave. In format 1 they are just one share, which starts with a 1.
std::string JoinShares(const std::vector<std::string>& shares);
absl::StatusOr<std::vector<std::string>> SplitShares(std::string_view totals);

}  // namespace millrace

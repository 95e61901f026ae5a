// How far each of a stream's sinks, or each webhook of alerts, has come. They are among the places.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "native/journal/records.h"

namespace millrace {

struct SinkCursor {
  void Save(Database& database) const;

  SourceOffsetKey key;
  std::string series;  // It starts every id, so that those of another journal differ.
  uint64_t done = 0;   // The last row group or event that has been delivered.
};

// The `reader` of a stream's cursors.
inline std::string SinksOf(std::string_view stream) { return absl::StrCat("sink ", stream); }

// Gives the cursor of each of `identities`, and removes any others of that reader. One that is new
// takes over the earliest of those, since it may be the same sink with its address put right.
// Otherwise it starts at `end`.
std::vector<SinkCursor> OpenSinkCursors(Database& database, const std::string& reader,
                                        std::span<const std::string> identities, uint64_t end);

// Of the one that is furthest behind, or UINT64_MAX.
uint64_t LeastDone(Database& database, const std::string& reader);

}  // namespace millrace

// What a checkpoint has beside rows: the totals of windows, the state of queries, and keyed tables.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "native/journal/database.h"

namespace millrace {

// `entry` is an id in the table `windows`. Loading throws if they have changed.
void SaveTotals(Database& database, uint64_t entry, std::string_view totals);
std::string LoadTotals(Database& database, uint64_t entry);

// The state of a view or of a stream's query, or the rows of a keyed stream.
struct SavedState {
  enum class Kind : uint8_t { kQuery, kKeys };

  static std::vector<std::string> Names(Database& database, Kind kind);
  static std::optional<SavedState> Load(Database& database, Kind kind, std::string_view name);
  static void Remove(Database& database, Kind kind, std::string_view name);
  void Save(Database& database, Kind kind, std::string_view name) const;

  Json definition;  // It holds only for the same.
  std::string bytes;
};

}  // namespace millrace

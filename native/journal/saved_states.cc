#include "native/journal/saved_states.h"

#include "core/base/limits.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

// Far below SQLite's limit on one value.
constexpr size_t kTotalsPartBytes = 64 * kMiB;

// Each is stored as a window of no stream.
std::string StoredName(SavedState::Kind kind, std::string_view name) {
  return absl::StrCat(kind == SavedState::Kind::kQuery ? "query " : "keys ", name);
}

}  // namespace

void SaveTotals(Database& database, uint64_t entry, std::string_view totals) {
  database.Run("DELETE FROM totals WHERE window_id = ?", entry);
  for (size_t start = 0; start < totals.size(); start += kTotalsPartBytes) {
    const std::string_view part = totals.substr(start, kTotalsPartBytes);
    database.Run("INSERT INTO totals VALUES (?, ?, ?, ?)", entry, start / kTotalsPartBytes,
                 Checksum({part}), Blob{part});
  }
}

std::string LoadTotals(Database& database, uint64_t entry) {
  std::string totals;
  for (Rows parts = database.Query(
           "SELECT checksum, bytes FROM totals WHERE window_id = ? ORDER BY part", entry);
       parts.Next();) {
    if (Checksum({parts.Bytes(1)}) != parts.Count(0))
      throw Failure(JournalDamaged("the totals of a checkpoint fail their checksum"));
    totals += parts.Bytes(1);
  }
  return totals;
}

std::vector<std::string> SavedState::Names(Database& database, Kind kind) {
  const std::string prefix = StoredName(kind, "");
  std::vector<std::string> names;
  for (Rows rows = database.Query("SELECT name FROM windows WHERE stream = ''"); rows.Next();) {
    if (rows.Bytes(0).starts_with(prefix)) names.emplace_back(rows.Bytes(0).substr(prefix.size()));
  }
  return names;
}

std::optional<SavedState> SavedState::Load(Database& database, Kind kind, std::string_view name) {
  Rows entry = database.Query("SELECT id, definition FROM windows WHERE stream = '' AND name = ?",
                              StoredName(kind, name));
  if (!entry.Next()) return std::nullopt;
  SavedState state{entry.Parsed(1), LoadTotals(database, entry.Count(0))};
  if (state.bytes.empty())
    throw Failure(JournalDamaged(absl::StrCat("what was saved of ", Quoted(name), " is missing")));
  return state;
}

void SavedState::Remove(Database& database, Kind kind, std::string_view name) {
  database.Run("DELETE FROM windows WHERE stream = '' AND name = ?", StoredName(kind, name));
}

void SavedState::Save(Database& database, Kind kind, std::string_view name) const {
  const uint64_t entry = database.Count(
      "INSERT INTO windows VALUES (NULL, '', ?1, ?2, NULL, 0, 0) "
      "ON CONFLICT DO UPDATE SET definition = ?2 RETURNING id",
      StoredName(kind, name), definition);
  SaveTotals(database, entry, bytes);
}

}  // namespace millrace

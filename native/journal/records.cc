#include "native/journal/records.h"

#include "core/base/limits.h"

namespace millrace {
namespace {

// Both tables are read as (text, checksum).
void VerifyRecord(const Rows& row) {
  if (Checksum({row.Bytes(0)}) != row.Count(1))
    throw Failure(JournalDamaged("a command or a place in a file fails its checksum"));
}

Json FirstRecord(Rows rows) {
  if (!rows.Next()) return {};
  VerifyRecord(rows);
  return rows.Parsed(0);
}

}  // namespace

Json FindCommand(Database& database, const CommandKey& key) {
  return FirstRecord(database.Query(
      "SELECT record, checksum FROM commands WHERE kind = ? AND id = ?", key.kind, key.id));
}

void RecordCommand(Database& database, const CommandKey& key, const Json& record, bool finished,
                   double now) {
  const std::string text = record.Write();
  database.Run("REPLACE INTO commands VALUES (?, ?, ?, ?, ?, ?)", key.kind, key.id, now, finished,
               Checksum({text}), text);
}

std::vector<std::string> UnfinishedCommands(Database& database, std::string_view kind) {
  std::vector<std::string> ids;
  for (Rows rows = database.Query(
           "SELECT id FROM commands WHERE finished = 0 AND +kind = ? ORDER BY time", kind);
       rows.Next();) {
    ids.push_back(rows.Text(0));
  }
  return ids;
}

void ForgetOldCommands(Database& database, double now) {
  database.Run("DELETE FROM commands WHERE finished = 1 AND time < ?", now - kKeptCommandMs);
  database.Run(
      "DELETE FROM places WHERE reader LIKE 'load %' AND NOT EXISTS "
      "(SELECT 1 FROM commands WHERE kind = 'command' AND id = substr(reader, 6))");
}

Json FindOffset(Database& database, const SourceOffsetKey& key) {
  return FirstRecord(database.Query(
      "SELECT place, checksum FROM places WHERE reader = ? AND file = ?", key.reader, key.file));
}

void RecordOffset(Database& database, const SourceOffsetKey& key, const Json& place) {
  const std::string text = place.Write();
  database.Run("REPLACE INTO places VALUES (?, ?, ?, ?)", key.reader, key.file, text,
               Checksum({text}));
}

void ForgetPlaces(Database& database, std::string_view reader) {
  database.Run("DELETE FROM places WHERE reader = ?", reader);
}

void VerifyRecords(Database& database) {
  for (Rows rows = database.Query(
           "SELECT record, checksum FROM commands UNION ALL SELECT place, checksum FROM places");
       rows.Next();) {
    VerifyRecord(rows);
  }
}

}  // namespace millrace

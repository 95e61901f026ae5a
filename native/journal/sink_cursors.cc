#include "native/journal/sink_cursors.h"

#include <algorithm>
#include <utility>

#include "native/base/random_name.h"

namespace millrace {
namespace {

// The earliest comes last.
std::vector<SinkCursor> LoadSinkCursors(Database& database, const std::string& reader) {
  std::vector<SinkCursor> cursors;
  for (Rows rows = database.Query("SELECT file, place FROM places WHERE reader = ?", reader);
       rows.Next();) {
    const Json place = rows.Parsed(1);
    cursors.push_back({{reader, rows.Text(0)}, place["series"].text(), place["done"].count()});
  }
  std::ranges::sort(cursors, std::greater(), &SinkCursor::done);
  return cursors;
}

}  // namespace

void SinkCursor::Save(Database& database) const {
  RecordOffset(database, key, Json::Object({{"series", series}, {"done", done}}));
}

std::vector<SinkCursor> OpenSinkCursors(Database& database, const std::string& reader,
                                        std::span<const std::string> identities, uint64_t end) {
  const std::vector<SinkCursor> saved = LoadSinkCursors(database, reader);
  std::vector<SinkCursor> spare;
  for (const SinkCursor& cursor : saved) {
    if (std::ranges::count(identities, cursor.key.file) > 0) continue;
    database.Run("DELETE FROM places WHERE reader = ? AND file = ?", reader, cursor.key.file);
    spare.push_back(cursor);
  }
  std::vector<SinkCursor> cursors;
  for (const std::string& identity : identities) {
    const auto own =
        std::ranges::find(saved, identity, [](const SinkCursor& each) { return each.key.file; });
    if (own != saved.end()) {
      cursors.push_back(*own);
      continue;
    }
    if (spare.empty()) spare.push_back({{reader}, RandomName(), end});
    SinkCursor& cursor = cursors.emplace_back(std::move(spare.back()));
    spare.pop_back();
    cursor.key.file = identity;
    cursor.Save(database);
  }
  return cursors;
}

uint64_t LeastDone(Database& database, const std::string& reader) {
  const std::vector<SinkCursor> cursors = LoadSinkCursors(database, reader);
  return cursors.empty() ? UINT64_MAX : cursors.back().done;
}

}  // namespace millrace

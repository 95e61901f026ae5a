#include "native/journal/topic_log.h"

#include <algorithm>

#include "core/base/failure.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

constexpr std::string_view kEventsFrom =
    "SELECT seq, time, checksum, data FROM events WHERE topic = ? AND seq >= ? ORDER BY seq";

uint32_t EventChecksum(uint64_t seq, double time, std::string_view data) {
  return Checksum({absl::StrCat(seq, " ", static_cast<int64_t>(time), " "), data});
}

bool IsEvent(const Rows& row, uint64_t seq) {
  return EventChecksum(seq, row.Number(1), row.Bytes(3)) == row.Count(2);
}

}  // namespace

TopicLog::Range TopicLog::Kept(Database& database) const {
  Rows topic = database.Query("SELECT first, last FROM topics WHERE name = ?", name_);
  return topic.Next() ? Range{topic.Count(0), topic.Count(1)} : Range{};
}

TopicLog::Range TopicLog::Append(Database& database, std::span<const std::string> events,
                                 double now) const {
  const Range before = Kept(database);
  uint64_t last = before.last;
  for (const std::string& data : events) {
    ++last;
    database.Run("INSERT INTO events VALUES (?, ?, ?, ?, ?)", name_, last, now,
                 EventChecksum(last, now, data), data);
  }
  const uint64_t first = std::max(before.first, last - std::min(last, keep_) + 1);
  database.Run("DELETE FROM events WHERE topic = ? AND seq < ?", name_, first);
  database.Run("REPLACE INTO topics VALUES (?, ?, ?)", name_, first, last);
  return {before.last + 1, last};
}

TopicLog::Page TopicLog::Read(Database& database, uint64_t from) const {
  const Range kept = Kept(database);
  if (from < kept.first) {
    const std::string message = absl::StrCat(
        "events ", from, " to ", kept.first - 1, " of the topic ", Quoted(name_),
        " are no longer kept; to go on without them, read with { from: ", kept.first, " }");
    const Json lost = Json::Object({{"first", from}, {"last", kept.first - 1}});
    throw Failure(WithDetails(WithCode("CURSOR_GAP", message), Json::Object({{"lost", lost}})));
  }
  Page page{.next = from};
  Rows rows = database.Query(kEventsFrom, name_, from);
  for (;
       page.next <= kept.last && page.next - from < kPullEvents && page.events.size() < kPullBytes;
       ++page.next) {
    Require(rows.Next() && IsEvent(rows, page.next));
    absl::StrAppend(&page.events, page.events.empty() ? "" : ",", R"({"seq":)", page.next,
                    R"(,"time":)", rows.Count(1), R"(,"data":)", rows.Bytes(3), "}");
  }
  return page;
}

uint64_t TopicLog::OpenCursor(Database& database, std::string_view cursor,
                              std::optional<uint64_t> start) const {
  const Range kept = Kept(database);
  database.Run("INSERT OR IGNORE INTO cursors VALUES (?, ?, ?)", name_, cursor,
               std::min(start.value_or(kept.first) - 1, kept.last));
  return start.value_or(
      database.Count("SELECT acknowledged FROM cursors WHERE topic = ? AND name = ?", name_,
                     cursor) +
      1);
}

void TopicLog::Acknowledge(Database& database, std::string_view cursor, uint64_t seq) const {
  if (seq == 0 || seq > Kept(database).last)
    throw Failure(BadOption("the topic ", Quoted(name_), " has had no event ", seq));
  database.Run(
      "INSERT INTO cursors VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET acknowledged = ?3 "
      "WHERE acknowledged < ?3",
      name_, cursor, seq);
}

void TopicLog::Verify(Database& database) const {
  const Range kept = Kept(database);
  uint64_t seq = kept.first;
  for (Rows rows = database.Query(kEventsFrom, name_, 0); rows.Next(); ++seq)
    Require(IsEvent(rows, seq));
  Require(seq == kept.last + 1);
}

void TopicLog::Require(bool sound) const {
  if (sound) return;
  throw Failure(JournalDamaged(
      absl::StrCat("an event of the topic ", Quoted(name_), " is missing or fails its checksum")));
}

}  // namespace millrace

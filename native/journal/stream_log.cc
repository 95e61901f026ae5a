#include "native/journal/stream_log.h"

#include <algorithm>
#include <utility>

#include "core/base/text/text.h"
#include "core/storage/packed_rows.h"
#include "native/journal/saved_states.h"
#include "native/journal/sink_cursors.h"

namespace millrace {
namespace {

// What a row group costs to store and to replay, apart from its rows.
constexpr size_t kRowGroupOverheadBytes = kKiB;

template <typename T>
T OrDamaged(absl::StatusOr<T> stored) {
  if (!stored.ok()) throw Failure(JournalDamaged(stored.status().message()));
  return *std::move(stored);
}

bool ReadsAs(Type stored, Type wanted) {
  return stored == wanted || (IsString(stored) && IsString(wanted)) ||
         (IsNumberOrDate(stored) && IsNumberOrDate(wanted));
}

uint32_t RowGroupChecksum(uint64_t end_row, double time, std::string_view metrics,
                          std::string_view packed) {
  WireWriter numbers;
  numbers.Put(end_row);
  numbers.Put(time);
  return Checksum({std::move(numbers).Take(), metrics, packed});
}

// Without the many counts that are zero.
Json Brief(const Json& counts) {
  Json brief = Json::Object();
  for (size_t i = 0; i < counts.keys().size(); ++i) {
    const Json value = counts.items()[i].is_object() ? Brief(counts.items()[i]) : counts.items()[i];
    if (value.count() > 0 || !value.items().empty()) brief.Add(counts.keys()[i], value);
  }
  return brief;
}

std::string TimeColumnOf(const StreamSpec& spec) {
  return spec.time_column ? spec.schema().names()[*spec.time_column] : "";
}

// A layout's entry for each column is its name and type, and what else has been inferred of it.
Json LayoutOf(const StreamSpec& spec) {
  const Json inferred = SchemaInferrer::Save(spec.revision);
  Json layout = Json::Array();
  for (size_t i = 0; i < spec.schema().size(); ++i) {
    Json column = Json::Object(
        {{"name", spec.schema().names()[i]}, {"type", TypeName(spec.schema().types()[i])}});
    if (!inferred.items()[i].is_null()) column.Add("inferred", inferred.items()[i]);
    layout.Push(std::move(column));
  }
  return layout;
}

Json InferredOf(const Json& layout) {
  Json inferred = Json::Array();
  for (const Json& column : layout.items()) inferred.Push(column["inferred"]);
  return inferred;
}

// A column that had no type yet had no values either.
Schema SchemaOf(const Json& layout) {
  Schema schema = OrDamaged(Schema::FromJson(layout));
  for (size_t i = 0; i < schema.size(); ++i) {
    const Json& typed = layout.items()[i]["inferred"]["typed"];
    if (typed.is_bool() && !typed.is_true()) schema.SetTrait(i, Schema::Trait::kUntyped);
  }
  return schema;
}

RecordBatch WithColumns(const Schema& wanted, const RecordBatch& rows, const Schema& then) {
  RecordBatch result(wanted.types());
  result.rows_without_columns = rows.rows();
  for (size_t i = 0; i < result.columns.size(); ++i) {
    const std::optional<size_t> stored = then.Find(wanted.names()[i]);
    if (stored && ReadsAs(then.types()[*stored], wanted.types()[i])) {
      result.columns[i] = rows.columns[*stored];
    } else {
      result.columns[i]->Resize(rows.rows());
    }
  }
  return result;
}

void RequireRows(bool sound, std::string_view stream, std::string_view fault) {
  if (!sound)
    throw Failure(JournalDamaged(absl::StrCat("rows of the stream ", Quoted(stream), fault)));
}

constexpr std::string_view kRowGroupsAfter =
    "SELECT seq, end_row, time, layout, account, checksum, packed, rowid "
    "FROM parcels WHERE stream = ? AND seq > ? ";

// From a row of that query. It leaves out the metrics and the event.
StreamLog::RowGroup ReadRowGroup(const Rows& rows, std::string_view stream, const Schema& then,
                                 const Schema& wanted) {
  const uint64_t end_row = rows.Count(1);
  const std::string_view packed = rows.Bytes(6);
  RequireRows(RowGroupChecksum(end_row, rows.Number(2), rows.Bytes(4), packed) == rows.Count(5),
              stream, " fail their checksum");
  StreamLog::RowGroup group{
      .seq = rows.Count(0), .order = rows.Count(7), .arrival_time = rows.Number(2)};
  if (!packed.empty())
    group.rows = WithColumns(wanted, OrDamaged(UnpackRows(packed, then.types())), then);
  group.first_row = end_row - group.rows.rows();
  return group;
}

}  // namespace

StreamLog::Inferred StreamLog::LoadInferred(Database& database) const {
  Rows stream = database.Query(
      "SELECT checkpoint, columns FROM streams JOIN layouts ON layout = id WHERE name = ?", name_);
  if (!stream.Next()) return {};
  return {Json::Parse(stream.Bytes(0)).value_or(Json())["inferred"], InferredOf(stream.Parsed(1))};
}

bool StreamLog::CheckColumns(Database& database, const StreamSpec& spec) const {
  for (Rows layouts = database.Query(
           "SELECT columns FROM layouts WHERE id IN (SELECT layout FROM parcels WHERE stream = ?1 "
           "UNION SELECT layout FROM streams WHERE name = ?1 AND rows > 0)",
           name_);
       layouts.Next();) {
    const Schema then = SchemaOf(layouts.Parsed(0));
    for (size_t i = 0; i < then.size(); ++i) {
      const std::optional<size_t> now = spec.schema().Find(then.names()[i]);
      if (!now || then.trait(i) == Schema::Trait::kUntyped ||
          ReadsAs(then.types()[i], spec.schema().types()[*now]))
        continue;
      throw Failure(BadOption("the column ", Quoted(then.names()[i]), " of the stream ",
                              Quoted(name_), " is stored as ", TypeName(then.types()[i]),
                              " and cannot become ", TypeName(spec.schema().types()[*now]),
                              "; give the column or the stream a new name"));
    }
  }
  Rows stream = database.Query("SELECT time_column FROM streams WHERE name = ?", name_);
  return !stream.Next() || stream.Text(0) == TimeColumnOf(spec);
}

void StreamLog::Declare(Database& database, const StreamSpec& spec) const {
  const Json columns = LayoutOf(spec);
  database.Run("INSERT OR IGNORE INTO layouts (columns) VALUES (?)", columns);
  database.Run(
      "INSERT INTO streams (name, layout, time_column) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE "
      "SET layout = ?2, time_column = ?3 WHERE layout != ?2 OR time_column != ?3",
      name_, database.Count("SELECT id FROM layouts WHERE columns = ?", columns),
      TimeColumnOf(spec));
}

StreamLog::Appended StreamLog::Append(Database& database, const WriteBatch& batch,
                                      double arrival_time, const Json& event) const {
  Appended appended;
  Json brief = Brief(batch.metrics.ToJson(batch.spec->schema()));
  if (!event.is_null()) brief.Add("event", event);
  std::string metrics = brief.Write();
  const auto append = [&](size_t rows, std::string_view packed) {
    Rows stream = database.Query(
        "UPDATE streams SET parcels = parcels + 1, rows = rows + ? WHERE name = ? "
        "RETURNING parcels, rows, layout",
        rows, name_);
    if (!stream.Next()) throw Failure(JournalDamaged("a stream has gone from it"));
    appended.last_group = stream.Count(0);
    appended.bytes += kRowGroupOverheadBytes + metrics.size() + packed.size();
    database.Run("INSERT INTO parcels VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?)", name_,
                 stream.Count(0), stream.Count(1), rows, arrival_time, stream.Count(2), metrics,
                 RowGroupChecksum(stream.Count(1), arrival_time, metrics, packed), Blob{packed});
    metrics.clear();
  };
  if (batch.groups.empty()) append(0, "");
  for (const auto& [group, packed] : batch.groups)
    packed.empty() ? append(group.rows(), PackRows(group)) : append(group.rows(), packed);
  return appended;
}

uint64_t StreamLog::CountRows(Database& database) const {
  return database.Count("SELECT rows FROM streams WHERE name = ?", name_);
}

uint64_t StreamLog::CountGroups(Database& database) const {
  return database.Count("SELECT parcels FROM streams WHERE name = ?", name_);
}

StreamLog::Extent StreamLog::Measure(Database& database, uint64_t after) const {
  Rows all = database.Query(
      "SELECT max(seq), sum(rows), sum(length(packed)), min(time) FROM parcels "
      "WHERE stream = ? AND seq > ? AND rows > 0",
      name_, after);
  if (!all.Next() || all.IsNull(0)) return {after};
  return {all.Count(0), all.Count(1), all.Count(2), all.Number(3)};
}

double StreamLog::TimeAfter(Database& database, uint64_t after) const {
  Rows next = database.Query(
      "SELECT time FROM parcels WHERE stream = ? AND seq > ? AND rows > 0 ORDER BY seq LIMIT 1",
      name_, after);
  return next.Next() ? next.Number(0) : kInfinity;
}

StreamLog::RowGroup StreamLog::ReadAfter(Database& database, uint64_t after, const Schema& wanted,
                                         uint64_t& bytes) const {
  Rows rows = database.Query(absl::StrCat(kRowGroupsAfter, "AND rows > 0 ORDER BY seq LIMIT 1"),
                             name_, after);
  RequireRows(rows.Next(), name_, " are missing");
  Rows layout = database.Query("SELECT columns FROM layouts WHERE id = ?", rows.Count(3));
  RequireRows(layout.Next(), name_, " have lost their columns");
  bytes += rows.Bytes(6).size();
  return ReadRowGroup(rows, name_, OrDamaged(Schema::FromJson(layout.Parsed(0))), wanted);
}

void StreamLog::Save(Database& database, const Checkpoint& checkpoint) const {
  const uint64_t previous =
      database.Count("SELECT checkpoint ->> 'parcel' FROM streams WHERE name = ?", name_);
  if (checkpoint.group < previous) return;  // It was overtaken while the workers saved.
  const StreamSpec& spec = *checkpoint.spec;
  const std::string text = Json::Object({{"parcel", checkpoint.group},
                                         {"inferred", SchemaInferrer::Save(spec.revision)},
                                         {"standing", checkpoint.metadata.ToJson(spec.schema())},
                                         {"account", checkpoint.metrics.ToJson(spec.schema())}})
                               .Write();
  database.Run("UPDATE streams SET checkpoint = ?, checksum = ? WHERE name = ?", text,
               Checksum({text}), name_);
  for (const auto& [window, totals] : checkpoint.totals) {
    // It may have been dropped since.
    if (database.Count("SELECT 1 FROM windows WHERE id = ?", window) > 0)
      SaveTotals(database, window, totals);
  }

  // Dedup learns its keys again from the newest rows, kept or not.
  const uint64_t end = checkpoint.metadata.position.end_row;
  const uint64_t needed =
      std::min(checkpoint.metadata.begin_row, end - std::min(end, spec.dedup_last));
  database.Run(
      "DELETE FROM parcels WHERE stream = ?1 AND seq < coalesce((SELECT seq FROM parcels WHERE "
      "stream = ?1 AND (end_row > ?2 OR seq > ?3) ORDER BY seq LIMIT 1), ?3 + 1)",
      name_, needed, std::min(checkpoint.group, LeastDone(database, SinksOf(name_))));
  database.Run("DELETE FROM parcels WHERE stream = ? AND seq > ? AND seq <= ? AND rows = 0", name_,
               previous, checkpoint.group);
}

void StreamLog::SaveHeir(Database& database, const Checkpoint& checkpoint, uint64_t window) {
  SaveTotals(database, window, checkpoint.totals.at(kHeir));
  database.Run("UPDATE windows SET since = ? WHERE id = ?", checkpoint.group, window);
}

StreamLog::Checkpoint StreamLog::LoadCheckpoint(Database& database, StreamSpecPtr spec) const {
  Rows stream = database.Query("SELECT checkpoint, checksum FROM streams WHERE name = ?", name_);
  if (!stream.Next() || stream.IsNull(0)) return {.spec = std::move(spec)};
  if (Checksum({stream.Bytes(0)}) != stream.Count(1))
    throw Failure(JournalDamaged(
        absl::StrCat("the checkpoint of the stream ", Quoted(name_), " fails its checksum")));
  const Json saved = stream.Parsed(0);
  Checkpoint checkpoint{
      saved["parcel"].count(),
      CheckpointMetadata::FromJson(saved["standing"], spec->schema(), saved["timeColumn"].text()),
      StreamMetrics::FromJson(saved["account"], spec->schema()),
      {},
      spec};

  for (const WindowEntry& window : Windows(database))
    checkpoint.totals[window.id] = LoadTotals(database, window.id);
  return checkpoint;
}

StreamLog::Reader::Reader(const StreamLog& log, Database& database, const Checkpoint& checkpoint,
                          const Schema& today)
    : name_(log.name_), database_(database), checkpoint_(checkpoint), today_(today) {
  for (Rows rows = database.Query("SELECT id, columns FROM layouts"); rows.Next();)
    layouts_[rows.Count(0)] = OrDamaged(Schema::FromJson(rows.Parsed(1)));
}

std::optional<StreamLog::RowGroup> StreamLog::Reader::Next() {
  const uint64_t begin_row = checkpoint_.metadata.begin_row;
  const uint64_t next_seq = std::max(last_seq_, checkpoint_.group) + 1;
  Rows rows =
      database_.Query(absl::StrCat(kRowGroupsAfter, "ORDER BY seq LIMIT 1"), name_, last_seq_);
  if (!rows.Next()) {
    const StreamLog log(name_);
    RequireRows(next_row_.value_or(begin_row) == log.CountRows(database_) &&
                    next_seq - 1 == log.CountGroups(database_),
                name_, " are missing");
    return std::nullopt;
  }
  const Schema& wanted = rows.Count(0) > checkpoint_.group ? today_ : checkpoint_.spec->schema();
  RowGroup group = ReadRowGroup(rows, name_, layouts_[rows.Count(3)], wanted);
  const Json metrics = rows.Parsed(4);
  group.metrics = StreamMetrics::FromJson(metrics, today_);
  group.event = metrics["event"];
  RequireRows(next_row_ ? group.first_row == *next_row_ : group.first_row <= begin_row, name_,
              " are missing");
  RequireRows(group.seq <= next_seq, name_, " are missing");
  next_row_ = rows.Count(1);
  last_seq_ = group.seq;
  return group;
}

std::vector<StreamLog::WindowEntry> StreamLog::Windows(Database& database) const {
  std::vector<WindowEntry> entries;
  for (Rows rows = database.Query("SELECT id, name, definition, configured, since, time "
                                  "FROM windows WHERE stream = ? ORDER BY id",
                                  name_);
       rows.Next();) {
    entries.push_back({rows.Count(0), rows.Text(1), rows.Parsed(2), rows.Parsed(3), rows.Count(4),
                       rows.Number(5)});
  }
  return entries;
}

StreamLog::WindowEntry StreamLog::Define(Database& database, std::string_view name,
                                         const Json& definition,
                                         const std::optional<Json>& configured, double now) const {
  WindowEntry entry{.name = std::string(name), .definition = definition, .time = now};
  for (Rows old = database.Query(
           "DELETE FROM windows WHERE stream = ? AND name = ? RETURNING configured", name_, name);
       old.Next();) {
    entry.configured = old.Parsed(0);
  }
  if (configured) entry.configured = *configured;
  if (definition.is_null() && entry.configured.is_null()) return entry;
  entry.since = CountGroups(database);
  entry.id = database.Count("INSERT INTO windows VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id",
                            name_, name, definition, entry.configured, entry.since, now);
  return entry;
}

void StreamLog::Amend(Database& database, const WindowEntry& entry) {
  database.Run("UPDATE windows SET name = ?, definition = ?, configured = ? WHERE id = ?",
               entry.name, entry.definition, entry.configured, entry.id);
}

}  // namespace millrace

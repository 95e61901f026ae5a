// The journal's tables, which docs/reference/journal.md explains. A change here needs a new
// version, and a migration from each older one. Version 1 has the same tables, and
// core/runtime/checkpoint.h reads its checkpoints; it becomes version 2 with its first write.

#pragma once

#include <cstdint>

namespace millrace {

inline constexpr uint64_t kJournalVersion = 2;
inline constexpr uint64_t kJournalApplicationId = 0x4D4C5243;  // "MLRC"

// `parcels` is the stored name of row groups.
inline constexpr const char* kJournalTables = R"(
CREATE TABLE journal (commits INTEGER NOT NULL) STRICT;
INSERT INTO journal VALUES (0);

CREATE TABLE streams (
  name TEXT PRIMARY KEY, layout INTEGER NOT NULL, time_column TEXT,
  parcels INTEGER NOT NULL DEFAULT 0, rows INTEGER NOT NULL DEFAULT 0,
  checkpoint TEXT, checksum INTEGER) STRICT;
CREATE TABLE layouts (id INTEGER PRIMARY KEY, columns TEXT NOT NULL UNIQUE) STRICT;
CREATE TABLE parcels (
  stream TEXT NOT NULL, seq INTEGER NOT NULL, end_row INTEGER NOT NULL, rows INTEGER NOT NULL,
  time REAL NOT NULL, layout INTEGER NOT NULL, account TEXT, checksum INTEGER NOT NULL,
  packed BLOB NOT NULL, UNIQUE (stream, seq)) STRICT;
CREATE TABLE windows (
  id INTEGER PRIMARY KEY AUTOINCREMENT, stream TEXT NOT NULL, name TEXT NOT NULL,
  definition TEXT, configured TEXT, since INTEGER NOT NULL, time REAL NOT NULL,
  UNIQUE (stream, name)) STRICT;
CREATE TABLE totals (
  window_id INTEGER NOT NULL REFERENCES windows ON DELETE CASCADE, part INTEGER NOT NULL,
  checksum INTEGER NOT NULL, bytes BLOB NOT NULL, UNIQUE (window_id, part)) STRICT;
CREATE TABLE places (
  reader TEXT NOT NULL, file TEXT NOT NULL, place TEXT NOT NULL, checksum INTEGER NOT NULL,
  PRIMARY KEY (reader, file)) STRICT;

CREATE TABLE commands (
  kind TEXT NOT NULL, id TEXT NOT NULL, time REAL NOT NULL, finished INTEGER NOT NULL,
  checksum INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (kind, id)) STRICT;
CREATE INDEX commands_by_time ON commands (finished, time);

CREATE TABLE topics (name TEXT PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL) STRICT;
CREATE TABLE events (
  topic TEXT NOT NULL, seq INTEGER NOT NULL, time REAL NOT NULL, checksum INTEGER NOT NULL,
  data TEXT NOT NULL, PRIMARY KEY (topic, seq)) STRICT, WITHOUT ROWID;
CREATE TABLE cursors (
  topic TEXT NOT NULL, name TEXT NOT NULL, acknowledged INTEGER NOT NULL,
  PRIMARY KEY (topic, name)) STRICT;
CREATE TABLE raised (
  stream TEXT NOT NULL, window_name TEXT NOT NULL, alert TEXT NOT NULL, keys TEXT NOT NULL,
  event TEXT NOT NULL, PRIMARY KEY (stream, window_name, alert, keys)) STRICT;
)";

}  // namespace millrace

-- The position keys of three downloads as version 2 wrote them, after the first was removed. It must never change.
PRAGMA journal_mode = WAL;
PRAGMA application_id = 1296847427;
PRAGMA user_version = 2;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE commands (
  kind TEXT NOT NULL, id TEXT NOT NULL, time REAL NOT NULL, finished INTEGER NOT NULL,
  checksum INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (kind, id)) STRICT;
CREATE TABLE cursors (
  topic TEXT NOT NULL, name TEXT NOT NULL, acknowledged INTEGER NOT NULL,
  PRIMARY KEY (topic, name)) STRICT;
CREATE TABLE events (
  topic TEXT NOT NULL, seq INTEGER NOT NULL, time REAL NOT NULL, checksum INTEGER NOT NULL,
  data TEXT NOT NULL, PRIMARY KEY (topic, seq)) STRICT, WITHOUT ROWID;
CREATE TABLE journal (commits INTEGER NOT NULL) STRICT;
INSERT INTO "journal" VALUES(9);
CREATE TABLE layouts (id INTEGER PRIMARY KEY, columns TEXT NOT NULL UNIQUE) STRICT;
INSERT INTO "layouts" VALUES(1,'[{"name":"n","type":"number"}]');
CREATE TABLE parcels (
  stream TEXT NOT NULL, seq INTEGER NOT NULL, end_row INTEGER NOT NULL, rows INTEGER NOT NULL,
  time REAL NOT NULL, layout INTEGER NOT NULL, account TEXT, checksum INTEGER NOT NULL,
  packed BLOB NOT NULL, UNIQUE (stream, seq)) STRICT;
INSERT INTO "parcels" VALUES('s',1,2,2,1798785805712.0,1,'{"rowsIn":2,"bytesIn":18,"batches":1}',1845573131,X'02000000010000000000000033400102');
INSERT INTO "parcels" VALUES('s',2,3,1,1798785805719.0,1,'{"rowsIn":1,"bytesIn":9,"batches":1}',3529121853,X'010000000100000000000000224001');
INSERT INTO "parcels" VALUES('s',3,6,3,1798785805719.0,1,'{"rowsIn":3,"bytesIn":27,"batches":1}',1874211482,X'0300000001000000000000003D40010203');
CREATE TABLE places (
  reader TEXT NOT NULL, file TEXT NOT NULL, place TEXT NOT NULL, checksum INTEGER NOT NULL,
  PRIMARY KEY (reader, file)) STRICT;
INSERT INTO "places" VALUES('source s','http://127.0.0.1:18431/rows','{"body":{"text":"CQAAAAAAAADo2h/+Ak0JxQoAAAAAAAAACQAAAHsibiI6MTB9CgAAAAA=","address":"6910316050151817448","validator":"","isFile":true,"isPage":false,"ended":true},"primer":null,"lastEventId":"","account":{"rows":0,"rowsIn":1,"evicted":0,"lostRows":0,"filtered":0,"duplicates":0,"unmatched":0,"skippedLines":0,"shortRows":0,"badLines":0,"plainLines":0,"future":0,"bytesIn":9,"batches":1,"unparsedBytes":0,"droppedBytes":0,"memoryBytes":0,"badValues":{"n":0},"samples":[]}}',3395649315);
INSERT INTO "places" VALUES('keys','source s','[{"key":"http://127.0.0.1:18431/rows #2","identity":"http://127.0.0.1:18431/rows","address":"19b73a0ec8daca6b","held":true},{"key":"http://127.0.0.1:18431/rows #3","identity":"http://127.0.0.1:18431/rows","address":"58a40c1895b910c6","held":true},{"key":"http://127.0.0.1:18431/rows","identity":"http://127.0.0.1:18431/rows","address":"3649f728f3ef4fc4","held":false}]',1762262076);
INSERT INTO "places" VALUES('source s','http://127.0.0.1:18431/rows #3','{"body":{"text":"GwAAAAAAAAAe5LqOaBbFbzJ9CgAAAAAAGwAAAHsibiI6MzB9CnsibiI6MzF9CnsibiI6MzJ9CgAAAAA=","address":"17070669343979748998","validator":"","isFile":true,"isPage":false,"ended":true},"primer":null,"lastEventId":"","account":{"rows":0,"rowsIn":3,"evicted":0,"lostRows":0,"filtered":0,"duplicates":0,"unmatched":0,"skippedLines":0,"shortRows":0,"badLines":0,"plainLines":0,"future":0,"bytesIn":27,"batches":2,"unparsedBytes":0,"droppedBytes":0,"memoryBytes":0,"badValues":{"n":0},"samples":[]}}',3227191395);
INSERT INTO "places" VALUES('source s','http://127.0.0.1:18431/rows #2','{"body":{"text":"EgAAAAAAAACQeH9TFeQxyH0KAAAAAAAAEgAAAHsibiI6MjB9CnsibiI6MjF9CgAAAAA=","address":"6155568482064897827","validator":"","isFile":true,"isPage":false,"ended":true},"primer":null,"lastEventId":"","account":{"rows":0,"rowsIn":2,"evicted":0,"lostRows":0,"filtered":0,"duplicates":0,"unmatched":0,"skippedLines":0,"shortRows":0,"badLines":0,"plainLines":0,"future":0,"bytesIn":18,"batches":2,"unparsedBytes":0,"droppedBytes":0,"memoryBytes":0,"badValues":{"n":0},"samples":[]}}',2932453976);
CREATE TABLE raised (
  stream TEXT NOT NULL, window_name TEXT NOT NULL, alert TEXT NOT NULL, keys TEXT NOT NULL,
  event TEXT NOT NULL, PRIMARY KEY (stream, window_name, alert, keys)) STRICT;
CREATE TABLE streams (
  name TEXT PRIMARY KEY, layout INTEGER NOT NULL, time_column TEXT,
  parcels INTEGER NOT NULL DEFAULT 0, rows INTEGER NOT NULL DEFAULT 0,
  checkpoint TEXT, checksum INTEGER) STRICT;
INSERT INTO "streams" VALUES('s',1,'',5,6,'{"parcel":5,"inferred":[null],"standing":{"begin":0,"end":6,"future":0,"lastArrival":1798785805719,"expiredBefore":-1e999,"clocks":{}},"account":{"rows":0,"rowsIn":6,"evicted":0,"lostRows":0,"filtered":0,"duplicates":0,"unmatched":0,"skippedLines":0,"shortRows":0,"badLines":0,"plainLines":0,"future":0,"bytesIn":54,"batches":5,"unparsedBytes":0,"droppedBytes":0,"memoryBytes":0,"badValues":{"n":0},"samples":[]}}',3324629159);
CREATE TABLE topics (name TEXT PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL) STRICT;
CREATE TABLE totals (
  window_id INTEGER NOT NULL REFERENCES windows ON DELETE CASCADE, part INTEGER NOT NULL,
  checksum INTEGER NOT NULL, bytes BLOB NOT NULL, UNIQUE (window_id, part)) STRICT;
CREATE TABLE windows (
  id INTEGER PRIMARY KEY AUTOINCREMENT, stream TEXT NOT NULL, name TEXT NOT NULL,
  definition TEXT, configured TEXT, since INTEGER NOT NULL, time REAL NOT NULL,
  UNIQUE (stream, name)) STRICT;
CREATE INDEX commands_by_time ON commands (finished, time);
DELETE FROM "sqlite_sequence";
COMMIT;

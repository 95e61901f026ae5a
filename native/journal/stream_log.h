#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/runtime/checkpoint.h"
#include "core/runtime/ingest/ingest_pipeline.h"
#include "native/journal/database.h"

namespace millrace {

// One stream's part of the journal: its rows, its windows and its checkpoint. It holds no state
// that changes, so a transaction that fails leaves nothing to put right.
class StreamLog {
 public:
  // Stands for a window that has no id yet.
  static constexpr uint64_t kHeir = 0;

  // The stream as it stood after one row group.
  struct Checkpoint {
    uint64_t group = 0;
    CheckpointMetadata metadata;
    StreamMetrics metrics;
    std::map<uint64_t, std::string> totals;  // By window, as JoinShares() gives them.
    StreamSpecPtr spec;                      // Its columns then.
  };

  struct RowGroup {
    uint64_t seq = 0;
    uint64_t order = 0;  // Among those of all streams.
    uint64_t first_row = 0;
    double arrival_time = 0;
    StreamMetrics metrics;
    RecordBatch rows;
    Json event;  // If it has that instead of rows.
  };

  // Gives each row group that is kept, in order: with the columns of the checkpoint up to that, and
  // then with today's. It throws if one that the checkpoint needs is missing or changed.
  class Reader {
   public:
    // All must outlive this.
    Reader(const StreamLog& log, Database& database, const Checkpoint& checkpoint,
           const Schema& today);

    std::optional<RowGroup> Next();

   private:
    const std::string& name_;
    Database& database_;
    const Checkpoint& checkpoint_;
    const Schema& today_;
    std::map<uint64_t, Schema> layouts_;
    uint64_t last_seq_ = 0;
    std::optional<uint64_t> next_row_;
  };

  struct WindowEntry {
    uint64_t id = 0;
    std::string name;
    Json definition;     // Null if a command has dropped one of the configuration's.
    Json configured;     // What the configuration last said, if it has this window.
    uint64_t since = 0;  // The last row group before it.
    double time = 0;
  };

  struct Appended {
    uint64_t last_group = 0;
    uint64_t bytes = 0;
  };

  // Some row groups that have rows.
  struct Extent {
    uint64_t last_group = 0;
    uint64_t rows = 0;
    uint64_t bytes = 0;
    double first_time = kInfinity;
  };

  explicit StreamLog(std::string name) : name_(std::move(name)) {}

  // What had been inferred of its columns, as SchemaInferrer::Save() gave it.
  struct Inferred {
    Json at_checkpoint;
    Json latest;
  };
  Inferred LoadInferred(Database& database) const;

  // Throws if a column cannot be read as the type that it now has. Returns whether the time
  // column is the same as before, without which no window's totals hold.
  bool CheckColumns(Database& database, const StreamSpec& spec) const;

  // Makes the stream known with today's columns. It comes before any other write, and before any
  // batch that has other columns.
  void Declare(Database& database, const StreamSpec& spec) const;

  Appended Append(Database& database, const WriteBatch& batch, double arrival_time,
                  const Json& event = {}) const;

  // How many have ever been appended.
  uint64_t CountRows(Database& database) const;
  uint64_t CountGroups(Database& database) const;

  // Of all those after row group `after`, which is also its `last_group` if there are none.
  Extent Measure(Database& database, uint64_t after) const;

  // When the first of those arrived, or infinity.
  double TimeAfter(Database& database, uint64_t after) const;

  // The first after it that has rows, with the columns `wanted`. Its size is added to `bytes`.
  RowGroup ReadAfter(Database& database, uint64_t after, const Schema& wanted,
                     uint64_t& bytes) const;

  // Also forgets the row groups that neither a restart nor a sink still needs.
  void Save(Database& database, const Checkpoint& checkpoint) const;

  // After that, for a window just defined, which has the checkpoint's totals under kHeir.
  static void SaveHeir(Database& database, const Checkpoint& checkpoint, uint64_t window);

  Checkpoint LoadCheckpoint(Database& database, StreamSpecPtr spec) const;

  std::vector<WindowEntry> Windows(Database& database) const;

  // Replaces any of that name, totals and all. Unless `configured` is given, it stays as it was.
  WindowEntry Define(Database& database, std::string_view name, const Json& definition,
                     const std::optional<Json>& configured, double now) const;

  // For a change that leaves the totals true, or that is written together with new ones.
  static void Amend(Database& database, const WindowEntry& entry);

 private:
  std::string name_;
};

}  // namespace millrace

#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/runtime/ingest_pipeline.h"
#include "core/runtime/store.h"
#include "core/runtime/window_definition.h"
#include "native/journal/stream_log.h"
#include "native/server/config.h"

namespace millrace {

// What a server holds of one stream. It is given only what the journal has, in the journal's
// order, so the same journal always brings it to the same state. One thread uses it at a time.
class StreamState {
 public:
  struct NamedWindow {
    uint64_t id = 0;  // No two definitions have the same.
    Json definition;
    Alerts alerts;
    Window* window = nullptr;
  };

  // `config` must outlive this.
  explicit StreamState(const StreamConfig& config) : config_(config), store_(config.spec, 0) {}

  // Reads the checkpoint and then the parcels, which `deduplicator` also sees if there is one.
  // Of the windows, only those given come back.
  void Restore(Database& database, const StreamLog& log, std::deque<StreamLog::WindowEntry> windows,
               Deduplicator* deduplicator);

  void Apply(const WriteBatch& batch, double arrival_time, uint64_t last_parcel);

  // Replaces any of that name. With a null definition, it drops it.
  void Define(const StreamLog::WindowEntry& entry, std::string_view saved_totals = "");

  StreamLog::Checkpoint TakeCheckpoint() const;

  // Throws if there is none.
  const NamedWindow& FindWindow(std::string_view name) const;
  const std::map<std::string, NamedWindow, std::less<>>& windows() const { return windows_; }

  const Store& store() const { return store_; }

  // For what sources have to say, which is not kept.
  void NoteError(const absl::Status& error);
  void NoteSource(size_t index, Json status);
  void NoteUnparsed(int64_t change) { unparsed_bytes_ += change; }

  Json Statistics() const;

 private:
  void AddRows(const RecordBatch& rows, size_t first, double arrival_time);

  const StreamConfig& config_;
  Store store_;
  std::map<std::string, NamedWindow, std::less<>> windows_;
  StreamMetrics metrics_;
  uint64_t last_parcel_ = 0;

  std::deque<Json> errors_;
  std::vector<Json> sources_;
  int64_t unparsed_bytes_ = 0;
};

}  // namespace millrace

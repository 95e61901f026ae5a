#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/runtime/live/window_definition.h"
#include "native/base/clock.h"
#include "native/base/task.h"
#include "native/base/threaded_engine.h"
#include "native/journal/stream_log.h"
#include "native/server/config.h"
#include "native/server/streams/stream_columns.h"

namespace millrace {

// Makes a call of the engine, and throws if that fails. Stopping `stop` cancels it.
Task<runtime::Answer> Ask(ThreadedEngine& engine,
                          std::function<absl::StatusOr<runtime::Id>(runtime::Engine&)> call,
                          std::stop_token stop = {});

// One of a server's streams in the engine. It is given only what the journal has, in the journal's
// order, so the same journal always brings it to the same state. One thread uses it at a time.
class StreamState {
 public:
  struct NamedWindow {
    uint64_t id = 0;  // In the journal. No two definitions have the same.
    Json definition;
    Alerts alerts;
    runtime::Id engine_id = 0;
  };

  // Both must outlive this.
  StreamState(StreamColumns& columns, ThreadedEngine& engine)
      : columns_(columns), engine_(engine) {}

  // What a checkpoint has of it.
  struct Saved {
    StreamLog::Checkpoint checkpoint;
    std::map<runtime::Id, std::string> states;  // Of its keyed table, and of views.
  };

  class Replay;

  // This or a Replay comes first. It blocks.
  void Create(StreamSpecPtr spec, runtime::StreamSettings settings);

  // `stored` is called for each row group, on any thread. `last_group` is 0 if there is no journal.
  void Apply(WriteBatch& batch, double arrival_time, uint64_t last_group,
             const std::function<void()>& stored);

  // `event` is as docs/reference/journal.md has it. `done` is called on any thread.
  void Apply(const Json& event, double time,
             const std::function<void(ThreadedEngine::Outcome)>& done);

  // Replaces any of that name. With a null definition, it drops it. It blocks if given totals.
  void Define(const StreamLog::WindowEntry& entry, std::string_view saved_totals = "");

  // A window of the new definition that has the totals of the one so named, if it can use them.
  // The caller gives it to Replace() or closes it. It blocks, so that no row comes meanwhile.
  std::optional<NamedWindow> MakeHeir(const std::string& name, const Json& definition);
  void Replace(const std::string& name, NamedWindow heir);
  void CloseWindow(runtime::Id window);

  // Whether Define() would lose nothing that the rows kept lack. A window that is not here is taken
  // to have had all the stream's rows. It blocks.
  bool CanRebuild(const std::string& name, const Json& definition);

  // Of this moment, though `saved` is filled only by the time that `done` is called, on any thread.
  // The totals of `heir`, which has yet to replace its window, are under StreamLog::kHeir.
  void TakeCheckpoint(runtime::Id heir, Saved& saved, const Resume& done) const;

  // These throw if there is no such window.
  const NamedWindow& FindWindow(std::string_view name) const;
  Task<runtime::Answer> Read(std::string window, ReadSpec read, double now,
                             runtime::SharingPtr sharing) const;

  const std::map<std::string, NamedWindow, std::less<>>& windows() const { return windows_; }
  runtime::Id id() const { return id_; }
  double last_arrival() const { return last_arrival_; }

  // The time of arrival, which never goes back, even across a restart. Any thread may ask.
  double Now() const { return TickClock(WallClockMs()).latest; }

  // Rises whenever a window may have changed.
  uint64_t revision() const { return revision_; }

  // For a window that has changed although no row has come.
  void NoteChange() { ++revision_; }

  // For what sources and sinks have to say, which is not kept.
  void NoteError(const absl::Status& error);
  void NoteSource(size_t index, Json status);
  void NoteSink(size_t index, Json status);
  void NoteUnparsed(int64_t change) { unparsed_bytes_ += change; }

  Task<Json> Statistics() const;

  // As its workers last reported, which may be a moment ago.
  runtime::StreamStats EngineStatistics() const;

 private:
  StreamSpecPtr spec() const { return spec_->query ? columns_.Latest() : spec_; }
  ArrivalClock TickClock(double now) const;
  std::optional<NamedWindow> Inherit(const NamedWindow& named, const Json& definition);
  ResultInfo Describe(runtime::Id window) const;
  ResultInfo DescribeRebuilt(const WindowSpec& window);
  void Revise(const StreamSpecPtr& spec);
  void SendRows(RecordBatch rows, uint64_t seq, double arrival_time,
                const std::function<void()>& stored);

  StreamColumns& columns_;
  StreamSpecPtr spec_;  // As the engine has it, unless that works it out.
  ThreadedEngine& engine_;
  runtime::Id id_ = 0;
  std::map<std::string, NamedWindow, std::less<>> windows_;
  uint64_t revision_ = 0;

  StreamMetrics metrics_;
  uint64_t last_group_ = 0;
  double last_arrival_ = -kInfinity;
  uint64_t restored_future_rows_ = 0;

  mutable std::mutex clock_mutex_;
  mutable ArrivalClock clock_;

  std::deque<Json> errors_;
  std::vector<Json> sources_;
  std::vector<Json> sinks_;
  int64_t unparsed_bytes_ = 0;
};

}  // namespace millrace

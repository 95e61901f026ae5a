#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "native/server/push.h"
#include "native/server/server_context.h"
#include "native/server/streams/derived_rows.h"
#include "native/server/streams/input_holds.h"
#include "native/server/streams/stream_replay.h"
#include "native/server/streams/window_changes.h"

namespace millrace {

class StreamGroup;

// One of a server's streams: the way by which changes reach its state. Each goes through the
// journal first, so nothing can be seen that a crash could take back. Any thread may use it.
class ServedStream {
 public:
  // What is written in the same transaction as a delivery. Both run on the journal's thread.
  struct Receipt {
    // Says whether the delivery is still wanted. It may throw a refusal.
    std::function<bool(Database&)> wanted;
    std::function<void(Database&, const StreamMetrics&)> record;
  };

  // A row group as vectro frames that stand alone.
  struct RowFrames {
    uint64_t number = 0;
    std::vector<Push> frames;
  };

  // `changed` is called on the front loop after the statistics may have.
  ServedStream(ServerContext& context, StreamGroup& group, const StreamConfig& config,
               std::function<void()> changed);

  // The engine's threads call back into it, and so end with the first stream to go.
  ~ServedStream() { context_.engine().Stop(); }

  std::unique_ptr<IngestPipeline> MakePipeline(bool resumes, Splitter::Origin origin);

  // Returns once the rows can be read, or throws with none of them stored.
  Task<StreamMetrics> Deliver(WriteBatch batch, Receipt receipt);

  // Makes, redefines or, with null, drops a window. It does nothing unless `receipt` wants it. A
  // durable window keeps what totals its new definition can use.
  Task<> Define(std::string name, Json definition, Receipt receipt);

  // Of a keyed stream. It gives the number of rows that went, unless `receipt` did not want it.
  Task<std::optional<uint64_t>> Delete(FilterSpec condition, Receipt receipt);

  // Tells its views that an input has ended.
  Task<> Release();

  // Tells them of each silence. It runs on the stream's loop.
  Task<> KeepTime(std::stop_token stop);

  // In a cluster, it is of all the parts.
  Task<Result> ReadWindow(std::string window, ReadSpec read);

  // A stream from a query has its rows journalled only with a checkpoint. This takes one for them.
  Task<> SaveDerivedRows();

  // As users see them.
  Task<Json> Statistics();

  // Whether it takes no input for want of memory, or would not with `more_bytes`.
  bool IsFull(uint64_t more_bytes = 0);
  absl::Status Refusal();

  InputHolds& holds();

  // Has the stream's own thread do `work(state)`.
  template <typename Work>
  auto Call(Work work) {
    return loop_.Call([this, work = std::move(work)] { return work(state_); });
  }

  // The same without waiting, for notes that change the statistics.
  void Note(std::function<void(StreamState&)> note);

  // Rows are encoded only while someone holds one of these.
  using Listening = std::shared_ptr<void>;
  Listening ListenToRows() const { return listeners_; }
  const Hub<RowFrames>& rows() const { return rows_; }

  const StreamConfig& config() const { return config_; }
  const StreamLog& log() const { return log_; }
  StreamSpecPtr spec() const { return columns_.Latest(); }
  ThreadedEngine& engine() { return context_.engine(); }
  runtime::Id id() const { return state_.id(); }
  double Now() const { return state_.Now(); }
  Loop& loop() { return loop_; }
  StreamState& state() { return state_; }  // Only on that loop.

 private:
  // Which restores it and takes its checkpoints.
  friend class StreamGroup;

  struct Change;
  using NamedWindow = StreamState::NamedWindow;

  // Null unless it is durable.
  std::unique_ptr<StreamState::Replay> Open(std::string keyed_rows);
  void FinishOpening();
  void FollowQuery();
  void Observe(runtime::Event& event);
  void WriteWindowChanges(Database& database);
  void ApplyWindowChanges();

  Task<> Commit(Change& change);
  Task<std::optional<uint64_t>> Record(Json event, Receipt receipt);
  void CarryOver(const StreamLog::WindowEntry& entry);
  Task<> Redefine(std::string name, Json definition, Receipt receipt);
  void CheckDefinition(Database& database, const std::string& name, const Json& definition) const;
  void CheckMemory(const WriteBatch& batch);
  bool FreesMemory(const WriteBatch& batch);
  void Write(Database& database, Change& change);
  void Apply(Change& change);
  void NoteStored(uint64_t bytes);
  void ResumeWriters();
  void PublishRows(const Schema& schema, RecordBatch rows);
  void Changed();

  ServerContext& context_;
  StreamGroup& group_;
  const StreamConfig& config_;
  const StreamLog log_;
  StreamColumns columns_;
  Loop& loop_;
  std::function<void()> changed_;
  Hub<RowFrames> rows_;
  Listening listeners_ = std::make_shared<int>();
  std::atomic<double> frees_memory_at_ = kInfinity;  // A row of this time evicts the oldest block.

  std::optional<DerivedRows> derived_rows_;
  std::atomic<bool> is_open_ = false;

  // From Open() to ApplyWindowChanges().
  WindowChanges changes_;
  bool has_new_totals_ = false;  // Some of those amended hold only with a new checkpoint.

  // The journal's thread has these. What dedup drops is never written.
  std::optional<Deduplicator> deduplicator_;
  double last_written_time_ = 0;
  uint64_t revision_written_ = 0;  // Of the columns, as far as that is sure.

  // The stream's own thread has these.
  StreamState state_;
  uint64_t bytes_in_flight_ = 0;  // Of the rows that the workers have yet to store.
  std::vector<Resume> waiting_writers_;
  uint64_t groups_published_ = 0;
};

// The rows of a stream that merges, as others are shown them: a value that was cleared is missing.
RecordBatch WithoutMarks(const RecordBatch& rows);

}  // namespace millrace

#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "native/server/push.h"
#include "native/server/query/turns.h"
#include "native/server/server_context.h"
#include "native/server/stream_state.h"
#include "native/server/window_changes.h"

namespace millrace {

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
  ServedStream(ServerContext& context, const StreamConfig& config, std::function<void()> changed);

  // The engine's threads call back into it, and so end with the first stream to go.
  ~ServedStream() { context_.engine().Stop(); }

  // The start has two steps, so that a damaged journal is found before anything is written.
  // Restore() comes before any thread has work. Declare() records the configuration.
  void Restore();
  Task<> Declare();

  std::unique_ptr<IngestPipeline> MakePipeline(bool resumes, Splitter::Origin origin);

  // Returns once the rows can be read, or throws with none of them stored.
  Task<StreamMetrics> Deliver(WriteBatch batch, Receipt receipt);

  // Makes, redefines or, with null, drops a window. It does nothing unless `receipt` wants it. A
  // durable window keeps what totals its new definition can use.
  Task<> Define(std::string name, Json definition, Receipt receipt);

  // Makes the next start as short as it can be.
  Task<> Checkpoint();

  // As users see them.
  Task<Json> Statistics();

  // Whether it takes no input for want of memory, or would not with `more_bytes`.
  bool IsFull(uint64_t more_bytes = 0);
  absl::Status Refusal();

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
  StreamSpecPtr spec() const { return columns_.Latest(); }
  ThreadedEngine& engine() { return context_.engine(); }
  runtime::Id id() const { return state_.id(); }
  double Now() const { return state_.Now(); }
  Loop& loop() { return loop_; }
  StreamState& state() { return state_; }  // Only on that loop.

 private:
  struct Change;
  using NamedWindow = StreamState::NamedWindow;

  void CarryOver(const StreamLog::WindowEntry& entry);
  Task<> Redefine(std::string name, Json definition, Receipt receipt);
  void CheckDefinition(Database& database, const std::string& name, const Json& definition) const;
  void CheckMemory(const WriteBatch& batch);
  bool FreesMemory(const WriteBatch& batch);
  void Write(Database& database, Change& change);
  void Apply(Change& change);
  void NoteStored(uint64_t bytes);
  void ResumeWriters();
  void PublishRows(const WriteBatch& batch);
  void Changed();
  Task<> SaveCheckpoint();

  ServerContext& context_;
  const StreamConfig& config_;
  const StreamLog log_;
  StreamColumns columns_;
  Loop& loop_;
  std::function<void()> changed_;
  Hub<RowFrames> rows_;
  Listening listeners_ = std::make_shared<int>();
  std::atomic<double> frees_memory_at_ = kInfinity;  // A row of this time evicts the oldest block.

  // From Restore() to Declare().
  WindowChanges changes_;
  bool has_new_totals_ = false;  // Some of those amended hold only with a new checkpoint.

  // The journal's thread has these. What dedup drops is never written.
  std::optional<Deduplicator> deduplicator_;
  double last_written_time_ = 0;
  uint64_t revision_written_ = 0;  // Of the columns, as far as that is sure.

  // The stream's own thread has these.
  StreamState state_;
  Turns turns_;
  uint64_t bytes_in_flight_ = 0;  // Of the rows that the workers have yet to store.
  std::vector<Resume> waiting_writers_;
  uint64_t groups_published_ = 0;
  uint64_t bytes_since_checkpoint_ = 0;
  uint64_t checkpoint_due_bytes_ = kCheckpointBytes;
  bool checkpointing_ = false;
};

}  // namespace millrace

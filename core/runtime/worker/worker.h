#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/runtime/ingest/record_framer.h"
#include "core/runtime/ingest/zone_filter.h"
#include "core/runtime/live/view_keeper.h"
#include "core/runtime/worker/query_scheduler.h"
#include "core/runtime/worker/shard.h"
#include "core/runtime/worker/snapshot_keeper.h"

namespace millrace::runtime {

struct EngineOptions {
  uint32_t workers = 1;
  uint64_t memory_bytes = kDefaultMemoryBytes;
  size_t query_bytes = kMaxQueryBytes;  // The most that one query may hold on one worker.
};

// All that one of an engine's workers does. It has no thread, clock or channel of its own. Its host
// gives it messages, and after any call:
//
//   - delivers what TakeEnvelopes() gives;
//   - while it is busy(), calls Step(), letting messages in between;
//   - if it has_news(), calls SendNews() within kReportDelayMs;
//   - if it is_held_up(), calls AskForRoom() after as long;
//   - if it awaits_codecs(), sets them and calls NoteCodecs().
//
// One thread may use it at a time.
class Worker {
 public:
  Worker(const EngineOptions& options, uint32_t index);
  Worker(const Worker&) = delete;

  void Receive(Message message);

  // Takes its queries and snapshots on a little.
  bool busy() const { return queries_.busy() || snapshots_.busy(); }
  void Step();

  bool has_news() const;
  void SendNews();

  bool awaits_codecs() const;
  void NoteCodecs() { Settle(); }

  std::vector<Envelope> TakeEnvelopes() { return std::exchange(outgoing_, {}); }

  // ---- Connections: input that this worker's host reads itself, under ids of the host's choosing.

  struct Fed {
    std::vector<std::string> unmatched;  // Records to pass on to the user.
    EventProgress events;
    absl::Status warning;
    bool is_binary = false;
    bool is_unfinished = false;
    bool stopped = false;  // A binary feed has given its end mark.
    size_t waiting_bytes = 0;
  };

  struct InputOptions {
    bool events = false;
    bool stops_at_end_mark = false;
    bool is_file = false;
    std::vector<std::string> wanted_events;
  };

  // May be called again for each new transport. Gives the most bytes to feed at once.
  absl::StatusOr<size_t> OpenInput(Id input, Id stream, const InputOptions& options);
  void CloseInput(Id input) { inputs_.erase(input); }

  // Says which file its next bytes are of. Several may be read by turns, each as a `part` that
  // keeps its place meanwhile. If the part `is_new`, it owes nothing to what it was before.
  absl::Status SwitchFile(Id input, uint32_t part, InputFile file, bool is_new);

  // For a Parquet file that is to be its input. The result must not outlive this.
  absl::StatusOr<ReadNeeds> NeedsOf(Id input);

  // As those of RecordFramer.
  absl::StatusOr<char*> Reserve(Id input, size_t count);
  absl::StatusOr<Fed> Feed(Id input, size_t count, Splitter::Edge edge, double now);
  absl::StatusOr<Fed> FeedMessages(Id input, std::span<const uint32_t> ends, double now);

  // Its morsels that still wait for their place in the stream.
  size_t CountWaiting(Id input) const;

  // While a stream is full, its connections' morsels wait for room. A file's are refused instead,
  // and so are those of an input after StopWaiting().
  bool is_held_up() const;
  bool IsHeldUp(Id input) const;
  void AskForRoom(double now);
  void StopWaiting(Id input);

  // Fails, once, if one of its morsels has been refused. Otherwise gives their unmatched records.
  absl::StatusOr<std::vector<std::string>> TakeOutcome(Id input, double now);

  // For what only the host can count: bytes received, waiting or dropped. A count may wrap to fall.
  void AddHostCounters(Id stream, const Counters& change);

 private:
  struct Input {
    RecordFramer& framer() {
      return framers.try_emplace(part, spec->decode, /*resumes=*/true, origin).first->second;
    }

    Id stream;
    StreamSpecPtr spec;  // The framers'.
    Splitter::Origin origin;
    std::map<uint32_t, RecordFramer> framers;  // By part.
    uint32_t part = 0;
    std::shared_ptr<Admissions> admissions = std::make_shared<Admissions>();
  };

  struct Stream {
    std::unique_ptr<Shard> shard;
    Counters of_host;
  };

  void Settle();
  Shard* NextToDecode() const;
  void Handle(Message message);
  static void HandleForShard(Shard& shard, Message& message);
  void Execute(Id table, runtime::Execute execute);
  void ExecuteLive(Id stream, Id call, const LiveOperation& operation);
  Shard* FindShard(Id stream) const;
  QueryTask& BeginTask(Id call);
  void StartQuery(Id table, Id call, const RunQuery& query);
  void StepSnapshots();
  Snapshot RowsOf(Id table);
  void Replace(const Replaced& replaced);
  absl::StatusOr<Input*> FindInput(Id input);
  absl::StatusOr<Fed> Decode(Input& input, absl::Status split, std::vector<Morsel> morsels,
                             double now);
  static std::vector<std::string> TakeUnmatched(Input& input, double now);
  void UpdateHostCounters(Id id);
  uint64_t SnapshotBytes() const;
  Holdings Held(bool with_staged) const;
  void TellMemory(uint64_t least_change);

  size_t query_bytes_;
  WorkerContext context_;
  std::map<Id, Stream> streams_;
  ViewKeeper views_;
  SnapshotKeeper snapshots_;
  QueryScheduler queries_;
  std::map<Id, Input> inputs_;

  std::deque<Message> own_messages_;
  std::vector<Envelope> outgoing_;
  std::vector<Message> early_messages_;  // From workers that are in a later epoch.
  std::optional<uint32_t> first_epoch_;  // That in which this worker was started.
  Id first_call_ = 0;                    // Of this epoch.
  std::deque<Id> cancelled_;             // The last few calls that were, before they came.
  Holdings told_;
};

}  // namespace millrace::runtime

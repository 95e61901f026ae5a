#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/codecs.h"
#include "core/execution/query_executor.h"
#include "core/formats/common/binary/dictionaries.h"
#include "core/runtime/ingest/morsel_decoder.h"
#include "core/runtime/worker/sequencer.h"
#include "core/runtime/worker/store.h"

namespace millrace::runtime {

// What the shards of one worker share.
struct WorkerContext {
  Outbox outbox;
  MemoryBudget budget;
  std::function<Holdings(bool with_staged)> holdings;  // Of them all.
  RowObserver* observer = nullptr;
};

// What has become of the morsels of one connection.
struct Admissions {
  size_t waiting = 0;
  bool waits_for_room = false;  // While the stream is full. Otherwise they are refused.
  absl::Status refusal;
  std::vector<std::string> unmatched;  // The first few such records.
  Dictionaries dictionaries;           // Those that its morsels refer to.
};

// One worker's share of a stream. It decodes morsels, holds their rows until the sequencer has
// given them their place, and then stores them.
//
// A morsel that the columns do not provide for is surveyed, and waits for the engine to revise
// them. So do the later ones of its kind: the engine's, or the connections'.
class Shard {
 public:
  // `context` must outlive this. `waiting` is the query that it continues, if there is one.
  Shard(Id stream, Open open, WorkerContext& context, std::unique_ptr<QueryExecutor> waiting);
  Shard(const Shard&) = delete;

  // The engine's morsels wait undecoded, until the worker asks for the next.
  void Receive(Work work);

  // The call of the next, or 0 if there is none.
  Id next_call() const { return inbox_.empty() ? 0 : inbox_.front().call; }
  bool must_wait() const { return inbox_.front().must_wait(); }
  void DecodeNext() { DecodeFirst(inbox_); }

  // Whether the next morsel of either kind waits for the host to supply them.
  bool awaits_codecs() const {
    return (!inbox_.empty() && inbox_.front().awaits_codecs()) ||
           (!of_connections_.empty() && of_connections_.front().awaits_codecs());
  }

  // Morsels that are decoded, and wait for their place.
  struct Staged {
    size_t morsels = 0;
    uint64_t bytes = 0;
  };
  void CountStaged(Staged& of_engine, Staged& of_connections) const;

  // A connection's morsels are decoded at once, or else copied.
  void Decode(std::vector<Morsel> morsels, double now,
              const std::shared_ptr<Admissions>& admissions);

  // Decodes the next of those that were copied, unless it must wait. Returns whether it did.
  bool DecodeReleased();

  // Whether those wait because the stream is full. Time passes for them only by AskForRoom().
  bool is_held_up() const { return is_held_up_; }
  void AskForRoom(double now);
  uint64_t WaitingBytesOfConnections() const;

  // For a stream from a query, whose sequencer is here and ready.
  void Insert(const RecordBatch& rows, double arrival);

  void Receive(const Shed& shed);
  void Receive(const Revise& revise);
  void Receive(Admit admit);
  void Receive(const Progress& progress);
  void Receive(const Sync& sync);

  // Only a full report counts the rows kept, which takes a pass over the blocks.
  Report TakeReport(bool full);

  // Whether there has been a change since the last full report.
  bool changed() const { return changed_; }
  void NoteChange() { changed_ = true; }
  bool has_news() const { return changed_ || (sequencer_ && sequencer_->has_news()); }

  // For what only the host can count: bytes received, waiting or dropped.
  void SetHostCounters(const Counters& counters);

  uint64_t MemoryBytes() const;

  const StreamSpecPtr& spec() const { return open_.spec; }
  Store& store() { return store_; }
  Sequencer* sequencer() { return sequencer_ ? &*sequencer_ : nullptr; }
  std::unique_ptr<QueryExecutor> TakeStandingQuery();

 private:
  // Some input, from its arrival until it is stored or refused.
  struct Pending {
    bool awaits_codecs() const {
      return Codecs::Get() == nullptr &&
             std::ranges::any_of(payload.morsels, &Morsel::needs_codecs);
    }
    bool must_wait() const { return survey_ticket != 0 || awaits_codecs(); }

    Id call = 0;                             // Of the engine's,
    std::shared_ptr<Admissions> admissions;  // or else of a connection's.
    std::optional<uint64_t> number;
    double arrival_time = 0;
    uint64_t least_ordinal = 0;
    uint64_t input_bytes = 0;

    // What is yet to be decoded.
    Payload payload;
    size_t next_morsel = 0;
    MorselDecoder::Attempt attempt;
    uint64_t survey_ticket = 0;  // While it waits for a revision.

    // What has been, and has no place yet.
    std::vector<RecordBatch> parts;
    uint64_t revision = 0;  // Of their columns.
    uint64_t bytes = 0;

    StreamMetrics metrics;
    absl::Status status;
  };

  bool is_sequenced() const { return open_.settings.NeedsSequencer(*spec()); }

  void MakeDecoder();
  bool IsFull(bool with_staged) const;
  bool MayBeRefused(const Pending& pending) const;
  void DecodeFirst(std::deque<Pending>& queue);
  std::optional<Survey> DecodeMorsels(Pending& pending);
  void AwaitRevision(Pending& pending, Survey survey);
  void Conform(Pending& pending) const;
  static void Stage(Pending& pending, RecordBatch rows);
  void TakeStaged(Pending& pending);
  void TakeBatch(const Batch& batch, const Mask& passed);
  void Place(const Batch& rows, double arrival);
  Submit::Part Summarize(const Batch& batch) const;
  void SendSubmit(uint64_t ticket, const Pending& pending, Holdings held);
  void Commit(const Batch& batch, const Admit& admit, size_t part);
  void Keep(Batch batch, const Mask& rows);
  void Conclude(Pending& pending);

  Id stream_;
  Open open_;
  WorkerContext& context_;
  std::optional<MorselDecoder> decoder_;
  Dictionaries dictionaries_;  // Of pushed input.
  Store store_;
  std::optional<Sequencer> sequencer_;
  std::unique_ptr<QueryExecutor> standing_query_;

  std::deque<Pending> inbox_;
  std::deque<Pending> of_connections_;  // Empty unless the first awaits a revision, or room.
  bool is_held_up_ = false;
  Pending* decoding_ = nullptr;
  bool has_turn_ = false;               // The rows being decoded go straight in.
  std::map<uint64_t, Pending> staged_;  // By ticket.
  uint64_t last_ticket_ = 0;
  std::vector<uint64_t> clock_columns_;  // These two as the sequencer last asked for them.
  std::vector<uint32_t> shipped_columns_;
  uint64_t next_ordinal_ = 0;  // If there is no sequencer.

  StreamMetrics metrics_;
  Counters host_counters_;
  bool has_rows_ = false;  // Some have been decoded, whether or not they were kept.
  bool has_restarted_ = false;
  uint64_t evicted_ = 0;
  uint64_t reported_table_bytes_ = 0;
  bool changed_ = false;
};

}  // namespace millrace::runtime

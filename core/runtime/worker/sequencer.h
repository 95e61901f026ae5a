#pragma once

#include <deque>
#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "core/runtime/ingest/deduplicator.h"
#include "core/runtime/memory_budget.h"
#include "core/runtime/messages.h"

namespace millrace::runtime {

// What is wanted of a stream's rows, on the worker that has its sequencer.
struct RowDemand {
  std::vector<uint32_t> columns;  // A keyed stream's are all sent, and none is listed.
  bool wants_kept = false;
  bool holds_input = false;  // A view is starting, so nothing may have its turn.
};

// Is shown the rows of streams as they take their places.
class RowObserver {
 public:
  virtual ~RowObserver() = default;

  virtual const RowDemand& DemandOf(Id stream) = 0;

  // Of its columns, only those in demand are sure to be there.
  virtual void Observe(Id stream, const Batch& batch, double arrival) = 0;
  virtual void TakeKept(Id stream, KeptRows kept) = 0;

  // Whether all is done that had a turn before `number`.
  virtual bool HasReached(Id stream, uint64_t number) const = 0;

  // Ends any view that has filled memory, so that its stream need not be refused input.
  virtual void HoldToMemoryLimit(Id stream) = 0;

  virtual uint64_t MemoryBytes(Id stream) const = 0;
  virtual void AddToReport(Id stream, Report& report) const = 0;
};

// Gives a stream its one order. Each stream has one, on one of the workers.
//
// Workers decode side by side, and submit only the times and `dedup` keys of what they have. All
// that depends on order is settled here: which rows are duplicates, each row's ordinal, and the
// agreed time. Operations take their turn too, so every worker answers for the same rows.
//
// The engine numbers its morsels and operations, and they go in that order. A connection's morsels
// go in as they come.
class Sequencer {
 public:
  // The last three must outlive this.
  Sequencer(Id stream, const Open& open, MemoryBudget& budget, Outbox& outbox,
            RowObserver& observer);

  // After an operation it waits until its own worker has done that, and it may wait for another
  // stream. So the worker calls this whenever it is idle. Returns whether anything came of it.
  bool Resume();

  // Whether rows can take their places now.
  bool IsReady() const;
  const StreamPosition& position() const { return position_; }

  void Receive(uint32_t from, Submit submit);
  void Receive(Request request);
  void Receive(uint32_t from, Synced synced);
  void Receive(const Replaced& replaced);

  // For its own worker, which need not hold on to rows whose turn it is. Once Begin() has said yes,
  // the morsel is given to Place() in any number of steps, and then End() is called. Each step's
  // rows are shown to the observer by Show().
  bool Begin(std::optional<uint64_t> number);
  Admit Place(uint32_t from, Submit& submit);
  void Show(Batch batch, const Admit& admit, size_t part);
  void End() { Drain(); }

  // Instead of End(), for a morsel that has more to come and so must have its turn again.
  void Suspend();

  // Tells the workers how far the stream has come, if they do not all know.
  bool has_news() const { return outbox_.workers > 1 && version_sent_ != position_.version; }
  void SendProgress();

  uint64_t MemoryBytes() const { return deduplicator_ ? deduplicator_->MemoryBytes() : 0; }

 private:
  struct Submitted {
    uint32_t from;
    Submit submit;
  };

  bool syncing() const { return !answers_.empty(); }

  bool NeedsSync() const;
  void Drain();
  bool TakeNextTurn();
  void ShowShipped(const Submit& submit, const Admit& admit);
  void SkipLostNumbers();
  void Answer(Submitted& submitted);
  bool OutlivesAll(const Submit& submit) const;
  void ObserveTimes(Submit::Part& part, const Mask& duplicates,
                    std::vector<Progress::Ruling>& rulings);
  double Tick(double host_time);
  bool StartClocks(const Operation& operation);
  void Run(Operation operation);
  void StartSync(std::vector<uint64_t> new_columns, double now);
  void FinishSync();

  Id stream_;
  StreamSpecPtr spec_;
  MemoryBudget& budget_;
  Outbox& outbox_;
  RowObserver& observer_;
  StreamPosition position_;
  bool keeps_clock_;
  uint64_t version_sent_ = 0;
  std::optional<Deduplicator> deduplicator_;

  std::map<uint64_t, std::variant<Submitted, Operation>> numbered_;
  std::deque<Submitted> unnumbered_;
  std::deque<Request> revisions_;
  bool has_taken_turn_ = false;  // Of the morsel last begun.
  bool is_repeat_ = false;       // It has had a turn before, and its rows have been shown.
  bool is_paused_ = false;
  uint64_t shown_until_ = 0;  // The ordinal of the next row to be shown.
  // Of the numbers below this, only these will come. The rest went with an earlier sequencer.
  uint64_t end_of_lost_;
  std::vector<uint64_t> outstanding_;

  Sync sync_;
  std::vector<std::optional<Synced>> answers_;  // To it, by worker, until all are in.
};

}  // namespace millrace::runtime

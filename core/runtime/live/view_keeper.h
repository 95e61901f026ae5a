#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/runtime/live/row_backlog.h"
#include "core/runtime/live/view.h"
#include "core/runtime/worker/shard.h"

namespace millrace::runtime {

// All on one worker that takes a stream's rows in their order: its keyed table, its tail, its views
// and the streams that are made from it. That is the worker with its sequencer, which is the same
// for all streams that have names. So their rows and operations meet here in one order.
class ViewKeeper final : public RowObserver {
 public:
  // `context` must outlive this. `find_shard` gives null for a stream that has gone.
  ViewKeeper(WorkerContext& context, std::function<Shard*(Id)> find_shard)
      : context_(context), find_shard_(std::move(find_shard)) {}

  // It replies, unless it gives a reading to be run.
  std::optional<View::Reading> Execute(Id stream, Id call, const LiveOperation& operation);

  // After the stream's columns have changed.
  void Revise(Id stream);
  void Forget(Id stream);

  // Gives its views any rows that wait for them.
  void CatchUp(Id stream);

  // Gives streams the rows that their queries have made. Returns whether there were any.
  bool Deliver();

  // Of the stream's keyed table, and of its views that are to be saved.
  std::vector<SavedWindow> Save(Id stream) const;

  // A stream from a query counts as part of its source, which is what can be held up.
  void ChargeSources(Holdings& holdings) const;

  const RowDemand& DemandOf(Id stream) override { return taps_[stream].demand; }
  void Observe(Id stream, const Batch& given, double arrival) override;
  void HoldToMemoryLimit(Id stream) override;
  void TakeKept(Id stream, KeptRows kept) override;
  bool HasReached(Id stream, uint64_t number) const override;
  uint64_t MemoryBytes(Id stream) const override;
  void AddToReport(Id stream, Report& report) const override;

 private:
  struct Entry {
    Id stream() const { return definition.streams.empty() ? 0 : definition.streams.front(); }
    bool is_running() const { return view != nullptr && pasts.empty(); }

    ViewDefinition definition;
    std::unique_ptr<View> view;  // Null once it has failed.
    absl::Status failure;
    uint64_t revision = 0;
    uint64_t bytes = 0;
    bool has_emitted = false;
    // In batches, if its rows go through its stream's backlog.
    std::optional<size_t> backlog_taken;

    // While it waits for the rows that its streams keep.
    std::vector<View::Past> pasts;
    Id call = 0;
    double now = 0;
  };

  struct Reader {
    Entry* entry;
    uint32_t table;
  };

  struct Tap {
    void CloseBacklog();

    RowDemand demand;
    std::vector<Reader> readers;
    std::optional<ResultForm> tail;
    std::optional<RowBacklog> backlog;
    bool has_ended = false;
  };

  // Rows on their way from a query to its stream. With none, its sources have ended.
  struct Emitted {
    Id stream = 0;
    Schema schema;
    RecordBatch rows;
    double arrival = 0;
  };

  absl::StatusOr<std::unique_ptr<View>> Plan(const ViewDefinition& definition);
  absl::Status Set(Id call, const SetView& set);
  void Start(Entry& entry, std::vector<View::Past> pasts);
  std::vector<View::Past> PastsOf(const Entry& entry) const;
  void Replan(Entry& entry);
  void Drop(const DropView& drop);
  void Fail(Entry& entry, const absl::Status& cause);
  void UpdateDemands();
  void NoteChange(Entry& entry);

  absl::StatusOr<View::Reading> Read(const ReadView& read);
  void Tick(Id stream, double now);
  void End(Id stream);
  void SendTail(Id stream, const Batch& batch, ResultForm form);
  bool Deliver(Emitted& emitted);

  static bool MayLag(const Entry& entry);
  static void OpenBacklog(Tap& tap, const Schema& schema);  // If it would pay.
  bool IsBacklogFull(const Tap& tap) const;
  void CatchUp(Entry& entry);
  void CloseBacklogs();  // Before the views change.

  WorkerContext& context_;
  std::function<Shard*(Id)> find_shard_;
  std::map<Id, Entry> entries_;
  std::map<Id, Tap> taps_;
  std::deque<Emitted> emitted_;
  double now_ = 0;  // Of the rows or the tick in hand.
  uint64_t last_revision_ = 0;
};

}  // namespace millrace::runtime

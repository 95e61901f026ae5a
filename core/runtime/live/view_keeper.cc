// How views start, are planned again and end. view_keeper_rows.cc has what happens in between.

#include "core/runtime/live/view_keeper.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "core/execution/expression/builtin_catalog.h"

namespace millrace::runtime {

std::optional<View::Reading> ViewKeeper::Execute(Id stream, Id call,
                                                 const LiveOperation& operation) {
  Reply reply{call};
  Shard* const shard = find_shard_(stream);
  if (const auto* set = std::get_if<SetView>(&operation)) {
    reply.status = Set(call, *set);
    if (reply.status.ok()) return std::nullopt;
  } else if (const auto* read = std::get_if<ReadView>(&operation)) {
    absl::StatusOr<View::Reading> reading = Read(*read);
    reply.status = reading.status();
    if (reading.ok()) reply.info = reading->info;
    if (reading.ok() && reply.info.view->is_kept_up && !reply.info.view->is_unchanged)
      return *std::move(reading);
  } else if (const auto* drop = std::get_if<DropView>(&operation)) {
    Drop(*drop);
  } else if (const auto* tick = std::get_if<runtime::Tick>(&operation)) {
    now_ = tick->now;
    tick->ends ? End(stream) : Tick(stream, tick->now);
    Deliver();
    reply.report = shard->TakeReport(/*full=*/false);
  } else if (const auto* removal = std::get_if<Delete>(&operation)) {
    const absl::StatusOr<uint64_t> rows = shard->store().keyed()->Delete(removal->filter);
    reply.status = rows.status();
    reply.info.groups = rows.value_or(0);
    shard->NoteChange();
    for (const auto& [entry, table] : taps_[stream].readers) NoteChange(*entry);
  } else {
    taps_[stream].tail = std::get<SetTail>(operation).form;
    UpdateDemands();
  }
  if (call != 0) context_.outbox.Send(kEngine, stream, std::move(reply));
  return std::nullopt;
}

absl::StatusOr<std::unique_ptr<View>> ViewKeeper::Plan(const ViewDefinition& definition) {
  std::vector<View::Stream> streams;
  for (const Id id : definition.streams) {
    Shard* const shard = find_shard_(id);
    if (shard == nullptr) return Closed("one of this view's streams is closed");
    const KeyedStore* keyed = shard->store().keyed();
    streams.push_back({shard->spec(), keyed != nullptr ? &keyed->table() : nullptr});
  }
  View::Output output = [this, id = definition.id](RecordBatch rows) {
    Entry& entry = entries_.at(id);
    entry.has_emitted = true;
    emitted_.push_back(
        {entry.definition.output, entry.view->plan().MakeResultSchema(), std::move(rows), now_});
  };
  return View::Create(definition.spec, std::move(streams),
                      definition.output != 0 ? std::move(output) : nullptr);
}

// If this fails, any view that it was to replace goes on. Otherwise it replies once it has started.
absl::Status ViewKeeper::Set(Id call, const SetView& set) {
  const ViewDefinition& definition = set.definition;
  MR_ASSIGN_OR_RETURN(std::unique_ptr<View> view, Plan(definition));
  const ViewStart& start = set.start;
  if (start.saved != nullptr && !view->Restore(*start.saved))
    return BadInput("what was saved of it does not suit its query");
  CloseBacklogs();
  Entry& entry = entries_[definition.id] = {definition, std::move(view)};
  entry.has_emitted = start.has_rows;
  entry.call = call;
  entry.now = now_ = set.now;
  if (start.saved != nullptr) {
    Start(entry, {});
  } else {
    std::vector<View::Past> pasts = PastsOf(entry);
    for (View::Past& past : pasts) past.lacks_rows |= start.has_lost_rows;
    Start(entry, std::move(pasts));
  }
  return absl::OkStatus();
}

// A stream that has had rows of its query must not be given them again.
std::vector<View::Past> ViewKeeper::PastsOf(const Entry& entry) const {
  std::vector<View::Past> pasts;
  for (const Id stream : entry.definition.streams) {
    const StreamPosition& position = find_shard_(stream)->sequencer()->position();
    const auto tap = taps_.find(stream);
    const bool has_rows = position.end_row > 0;
    const bool needs_rows =
        has_rows && entry.view->NeedsKeptRows(static_cast<uint32_t>(pasts.size()));
    pasts.push_back({needs_rows && !entry.has_emitted ? nullptr : std::make_shared<KeptRows>(),
                     needs_rows && entry.has_emitted, tap != taps_.end() && tap->second.has_ended,
                     has_rows ? position.last_arrival : entry.now});
  }
  return pasts;
}

// It begins once each of `pasts` has its rows. With no pasts at all, it has begun already.
void ViewKeeper::Start(Entry& entry, std::vector<View::Past> pasts) {
  entry.pasts = std::move(pasts);
  const auto is_awaited = [](const View::Past& past) { return past.kept == nullptr; };
  if (std::ranges::any_of(entry.pasts, is_awaited)) return UpdateDemands();
  now_ = entry.now;
  if (!entry.pasts.empty()) entry.view->Begin(std::exchange(entry.pasts, {}), entry.now);
  UpdateDemands();
  NoteChange(entry);
  HoldToMemoryLimit(entry.stream());
  if (const Id call = std::exchange(entry.call, 0); call != 0)
    context_.outbox.Send(kEngine, entry.stream(), Reply{call, entry.failure});
}

void ViewKeeper::TakeKept(Id stream, KeptRows kept) {
  const bool lacks_rows = CountRows(kept) < find_shard_(stream)->sequencer()->position().end_row;
  const auto shared = std::make_shared<const KeptRows>(std::move(kept));
  for (const auto& [entry, table] : std::vector(taps_[stream].readers)) {
    if (entry->pasts.empty() || entry->pasts[table].kept != nullptr) continue;
    entry->pasts[table].kept = shared;
    entry->pasts[table].lacks_rows |= lacks_rows;
    Start(*entry, std::move(entry->pasts));
  }
}

void ViewKeeper::Forget(Id stream) {
  taps_[stream].CloseBacklog();
  taps_.erase(stream);
}

void ViewKeeper::Revise(Id stream) {
  CloseBacklogs();
  for (const auto& [entry, table] : std::vector(taps_[stream].readers)) Replan(*entry);
  UpdateDemands();
}

// It keeps its state if it can, and otherwise starts again from the rows that there are.
void ViewKeeper::Replan(Entry& entry) {
  if (entry.view == nullptr) return;
  absl::StatusOr<std::unique_ptr<View>> later = Plan(entry.definition);
  if (!later.ok()) return Fail(entry, later.status());
  if (entry.is_running() && entry.view->Suits(**later)) return;
  const bool was_running = entry.is_running();
  const std::unique_ptr<View> earlier = std::exchange(entry.view, *std::move(later));
  if (was_running && entry.view->Restore(earlier->Save())) return Start(entry, {});

  entry.view = Plan(entry.definition).value();
  entry.now = std::max(entry.now, now_);
  std::vector<View::Past> pasts = PastsOf(entry);
  if (was_running && earlier->plan().mode == LivePlan::Mode::kUndecided) {
    const std::vector<View::Past> held = earlier->TakeHeldRows(entry.now);
    for (uint32_t table = 0; table < pasts.size(); ++table) {
      if (!entry.view->NeedsKeptRows(table)) continue;
      pasts[table].kept = held[table].kept;
      pasts[table].lacks_rows = held[table].lacks_rows;
    }
  } else if (entry.definition.output != 0 &&
             std::ranges::any_of(entry.definition.streams, [&](Id stream) {
               return find_shard_(stream)->sequencer()->position().end_row > 0;
             })) {
    context_.outbox.Send(
        kEngine, entry.definition.output,
        Reply{.status =
                  BadInput("its query started again when a field first came, so it may lack rows "
                           "that were not yet final; declare the columns of its sources")});
  }
  Start(entry, std::move(pasts));
}

void ViewKeeper::Drop(const DropView& drop) {
  const auto found = entries_.find(drop.view);
  if (found == entries_.end()) return;
  Fail(found->second, drop.cause);
  CloseBacklogs();
  entries_.erase(found);
  UpdateDemands();
}

// Its streams go on listing it until the next UpdateDemands(), since they may be in the middle of a
// batch.
void ViewKeeper::Fail(Entry& entry, const absl::Status& cause) {
  const ViewDefinition& definition = entry.definition;
  entry.failure = Within(definition.Title(), cause);
  entry.view = nullptr;
  entry.pasts.clear();
  NoteChange(entry);
  if (definition.output != 0 && !cause.ok())
    context_.outbox.Send(kEngine, definition.output, Reply{.status = entry.failure});
  if (const Id call = std::exchange(entry.call, 0); call != 0)
    context_.outbox.Send(kEngine, entry.stream(), Reply{call, entry.failure});
}

void ViewKeeper::UpdateDemands() {
  for (auto& [stream, tap] : taps_) {
    tap.readers.clear();
    tap.demand = {};
  }
  std::map<Id, std::set<uint32_t>> columns;
  for (auto& [id, entry] : entries_) {
    const std::vector<Id>& streams = entry.definition.streams;
    for (uint32_t table = 0; table < streams.size() && entry.view != nullptr; ++table) {
      Tap& tap = taps_[streams[table]];
      tap.readers.push_back({&entry, table});
      tap.demand.holds_input |= !entry.pasts.empty();
      tap.demand.wants_kept |= !entry.pasts.empty() && entry.pasts[table].kept == nullptr;
      for (const uint32_t column : entry.view->ColumnsNeeded(table))
        columns[streams[table]].insert(column);
    }
  }
  for (auto& [stream, tap] : taps_) {
    const Shard* shard = find_shard_(stream);
    if (shard == nullptr || shard->spec()->is_keyed()) continue;
    tap.demand.columns = tap.tail ? FirstColumns(shard->spec()->schema().size())
                                  : std::vector(columns[stream].begin(), columns[stream].end());
  }
}

absl::StatusOr<View::Reading> ViewKeeper::Read(const ReadView& read) {
  const auto found = entries_.find(read.view);
  if (found == entries_.end()) return Closed("this view is closed");
  Entry& entry = found->second;
  const ViewRead& how = read.how;
  CatchUp(entry);
  if (how.lets_time_pass) {
    now_ = how.now;
    for (const Id stream : entry.definition.streams) Tick(stream, how.now);
    Deliver();
  }
  MR_RETURN_IF_ERROR(entry.failure);
  if (how.known_revision == entry.revision)
    return View::Reading{
        .info = {.view = ViewInfo{.revision = entry.revision, .is_unchanged = true}}};

  std::unique_ptr<View> merged;
  if (how.sharing != nullptr && how.sharing->merges()) {
    MR_ASSIGN_OR_RETURN(merged, Plan(entry.definition));
  }
  absl::StatusOr<View::Reading> reading =
      (merged ? merged : entry.view)->Read(how.now, how.sharing.get());
  if (!entry.view->fault().ok()) Fail(entry, absl::Status(entry.view->fault()));
  MR_RETURN_IF_ERROR(entry.failure);
  MR_RETURN_IF_ERROR(reading.status());
  reading->info.view->revision = entry.revision;
  if (!reading->info.view->is_kept_up) return reading;
  MR_ASSIGN_OR_RETURN(reading->plan, sql::ModifyResult(std::move(reading->plan), how.options,
                                                       how.now, BuiltinCatalog()));
  if (how.sharing != nullptr) PlanForParts(reading->plan.root, entry.view->Placements());
  return reading;
}

std::vector<SavedWindow> ViewKeeper::Save(Id stream) const {
  std::vector<SavedWindow> saved;
  if (const KeyedStore* keyed = find_shard_(stream)->store().keyed())
    saved.push_back({stream, keyed->Save()});
  for (const auto& [id, entry] : entries_) {
    if (entry.stream() == stream && entry.definition.is_saved && entry.is_running())
      saved.push_back({id, entry.view->Save()});
  }
  return saved;
}

}  // namespace millrace::runtime

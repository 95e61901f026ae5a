// What users ask of an engine. engine_workers.cc has what its workers tell it,
// engine_revisions.cc how a stream's columns change, engine_sql.cc questions of several tables,
// and engine_views.cc those that are kept current.

#include "core/runtime/engine.h"

#include <cmath>
#include <utility>

#include "core/base/text/text.h"
#include "core/execution/expression/builtin_catalog.h"
#include "core/execution/plan_cost.h"
#include "core/planner/optimizer/part_planning.h"

namespace millrace::runtime {

Engine::Stream::Stream(Open opened, InferenceSettings inference, const EngineOptions& options)
    : first_spec(opened.spec),
      open(std::move(opened)),
      table(open.spec->table()),
      coordinator(*open.spec, open.settings, options.workers),
      dispatcher(*open.spec, options.workers, options.memory_bytes),
      inference(std::move(inference)) {}

uint64_t Engine::Stream::FirstOutstanding() const {
  return std::min(dispatcher.first_outstanding(),
                  waits.empty() ? UINT64_MAX : waits.begin()->second);
}

Engine::Engine(const EngineOptions& options)
    : options_(options),
      outbox_{kEngine, options.workers},
      memory_(options.memory_bytes, options.workers) {}

Id Engine::Begin(Call call) {
  calls_[++last_id_] = std::move(call);
  if (!failure_.ok()) FailCalls(failure_);
  return last_id_;
}

void Engine::Order(Id table, Operation operation) {
  TakeTurn(table);
  const auto found = streams_.find(table);
  Order(table, found != streams_.end() ? found->second->next_number++ : 0, std::move(operation));
}

void Engine::Order(Id table, uint64_t number, Operation operation) {
  const auto found = streams_.find(table);
  const Stream* stream = found != streams_.end() ? found->second.get() : nullptr;
  if (stream == nullptr || !stream->open.settings.NeedsSequencer(*stream->open.spec))
    return outbox_.SendToAll(table, Execute{{}, std::move(operation)});
  outbox_.Send(stream->open.sequencer, table, Request{number, std::move(operation)});
}

absl::StatusOr<Engine::Stream*> Engine::FindStream(Id stream) const {
  MR_RETURN_IF_ERROR(failure_);
  const auto found = streams_.find(stream);
  if (found == streams_.end() || found->second->closing) return Closed("this stream is closed");
  return found->second.get();
}

absl::StatusOr<const TableInfo*> Engine::FindTable(Id table) const {
  if (const auto snapshot = snapshots_.find(table); snapshot != snapshots_.end()) {
    MR_RETURN_IF_ERROR(snapshot->second.loss);
    return &snapshot->second.table;
  }
  MR_ASSIGN_OR_RETURN(const Stream* stream, FindStream(table));
  return &stream->table;
}

absl::StatusOr<StreamSpecPtr> Engine::FindSpec(Id stream) const {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  return found->open.spec;
}

absl::Status Engine::CheckNameIsFree(std::string_view name) const {
  if (name.empty()) return absl::OkStatus();
  for (const auto& [id, stream] : streams_) {
    if (stream->first_spec->name == name && !stream->closing)
      return BadOption("there is a stream named ", Quoted(name), " already");
  }
  for (const auto& [id, view] : views_) {
    if (view.definition.spec.name == name && view.loss.ok())
      return BadOption("there is a view named ", Quoted(name), " already");
  }
  return absl::OkStatus();
}

// Streams that have no name take turns at which worker has their sequencer.
absl::StatusOr<Id> Engine::CreateStream(StreamSpecPtr spec, StreamSettings settings,
                                        InferenceSettings inference) {
  MR_RETURN_IF_ERROR(CheckNameIsFree(spec->name));
  if (spec->query) {
    MR_ASSIGN_OR_RETURN(spec, FindColumnsOfQuery(*spec));
    settings.is_decoded = true;
  }
  std::vector<StreamPosition::Clock>& clocks = settings.start.clocks;
  if (spec->time_column && settings.start.FindClock(*spec->time_column) == nullptr)
    clocks.push_back({*spec->time_column, spec->NewAgreedTime()});
  if (inference.inferrer == nullptr && !settings.is_decoded)
    inference.inferrer = std::make_shared<SchemaInferrer>(*spec->first_inferrer);
  if (inference.plan_standing_query) {
    MR_ASSIGN_OR_RETURN(settings.standing_query, PlanStandingQuery(inference, *spec));
  }
  const Id id = Begin({Call::Kind::kCreate, last_id_ + 1, options_.workers});
  if (!failure_.ok()) return id;
  const uint32_t sequencer = spec->name.empty() ? streams_made_++ % options_.workers : kViewWorker;
  Open open{id, std::move(spec), std::move(settings), sequencer};
  outbox_.SendToAll(id, open);
  memory_.Hear(0, Holding{id});
  streams_[id] = std::make_unique<Stream>(std::move(open), std::move(inference), options_);
  return id;
}

// A stream goes only once its workers have done all that came before.
Id Engine::Close(Id id) {
  if (views_.contains(id) && failure_.ok()) return DropView(id, absl::OkStatus());
  if (const auto window = windows_.extract(id)) {
    const Id stream = window.mapped().stream;
    const Id call = Begin({.table = stream, .replies_due = options_.workers});
    OrderWindows(stream, call);
    return call;
  }
  if (const absl::StatusOr<Stream*> stream = FindStream(id); stream.ok()) {
    DropViewsOf(id);
    (*stream)->closing = true;
    std::erase_if(windows_, [&](const auto& entry) { return entry.second.stream == id; });
    const Id call = Begin({Call::Kind::kCloseStream, id, options_.workers});
    Order(id, {call, Count()});
    return call;
  }
  const Id call = Begin({.replies_due = options_.workers});
  const auto snapshot = snapshots_.find(id);
  const bool is_made = snapshot != snapshots_.end() && !calls_.contains(id);
  if (snapshot != snapshots_.end()) snapshot->second.closing = true;
  Discard(is_made ? id : 0, call);
  return call;
}

void Engine::Discard(Id table, Id call) {
  streams_.erase(table);
  snapshots_.erase(table);
  if (table != 0) memory_.Forget(table);
  outbox_.SendToAll(table, runtime::Discard{call});
}

absl::StatusOr<std::span<char>> Engine::Room(Id stream) {
  MR_ASSIGN_OR_RETURN(Stream* const found, FindStream(stream));
  MR_RETURN_IF_ERROR(found->first_spec->CheckTakesInput());
  TakeTurn(stream);
  return found->dispatcher.Room();
}

absl::StatusOr<bool> Engine::Push(Id stream, size_t count, bool more, double now) {
  MR_ASSIGN_OR_RETURN(Stream* const found, FindStream(stream));
  Dispatcher& dispatcher = found->dispatcher;
  dispatcher.Gather(count);
  found->last_push_time = now;
  if (more || dispatcher.IsDue()) MR_RETURN_IF_ERROR(Flush(stream, Splitter::Edge::kMore, now));
  found->holds_pushes_back |=
      dispatcher.sent_bytes() + dispatcher.gathered_bytes() > kPauseBacklogBytes;
  return found->holds_pushes_back;
}

absl::Status Engine::Flush(Id stream, Splitter::Edge edge, double now) {
  MR_ASSIGN_OR_RETURN(Stream* const found, FindStream(stream));
  Dispatcher& dispatcher = found->dispatcher;
  if (edge == Splitter::Edge::kMore && dispatcher.gathered_bytes() == 0) return absl::OkStatus();
  const uint32_t worker = dispatcher.ChooseWorker();
  Work work{.arrival_time = now};
  const absl::Status framed = dispatcher.Frame(edge, worker, work.payload);
  if (!work.payload.morsels.empty()) {
    TakeTurn(stream);
    if (memory_.IsFull(stream) && std::abs(now - found->last_shed_time) >= kReportDelayMs) {
      found->last_shed_time = now;
      Order(stream, {++last_id_, runtime::Shed{now, runtime::Shed::Cause::kPush}});
    }
    work.call = ++last_id_;
    SendWork(stream, worker, std::move(work));
  }
  if (!framed.ok()) events_.push_back({Event::Kind::kInputRefused, stream, framed});
  return absl::OkStatus();
}

absl::StatusOr<Id> Engine::Send(Id stream, uint32_t worker, Payload payload, double now,
                                uint64_t least_ordinal) {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  TakeTurn(stream);
  const Id call = Begin({.table = stream, .replies_due = 1});
  SendWork(stream, worker % options_.workers,
           {call, 0, now, least_ordinal, found->open.spec->revision.number, std::move(payload)});
  return call;
}

void Engine::SendWork(Id id, uint32_t worker, Work work) {
  Stream& stream = *streams_.at(id);
  work.number = stream.next_number++;
  outbox_.Send(worker, id, work);
  stream.dispatcher.NoteSent(worker, std::move(work));
}

// So that a call sees all the pushes before it, even a CSV's first rows, which wait for a pause.
void Engine::CatchUp(Id table) {
  const absl::StatusOr<Stream*> stream = FindStream(table);
  if (!stream.ok()) return;
  const Dispatcher& dispatcher = (*stream)->dispatcher;
  if (dispatcher.counters()[Counter::kUnparsedBytes] > dispatcher.sent_bytes())
    Flush(table, Splitter::Edge::kPause, (*stream)->last_push_time).IgnoreError();
}

// Before any worker makes its evaluators.
absl::Status Engine::CheckScratchSpace(const QueryPlan& plan) const {
  if (ScratchBytes(CountPasses(plan.root)) <= options_.query_bytes) return absl::OkStatus();
  return LimitExceeded("the expressions have too many steps for a query's limit of ",
                       options_.query_bytes / kMiB, " MiB");
}

// With no `plan`, it is the standing query.
absl::StatusOr<Id> Engine::BeginQuery(Id table, RunQuery query,
                                      const std::function<absl::StatusOr<QueryPlan>()>& plan) {
  CatchUp(table);
  const auto stream = streams_.find(table);
  const bool is_stream = stream != streams_.end();
  query.finisher = is_stream ? stream->second->open.sequencer : snapshots_.at(table).finisher;
  if (query.is_fed) query.finisher = 0;
  const Id call = Begin(query.is_fed ? Call{Call::Kind::kFed, table, options_.workers}
                                     : Call{.table = table, .replies_due = 1});
  return OrderBound(table, call, [=, this]() mutable -> absl::StatusOr<Operation> {
    if (plan) {
      MR_ASSIGN_OR_RETURN(QueryPlan planned, plan());
      if (query.sharing) PlanForParts(planned.root, {{PlacementOf(TableForQuery(table))}});
      MR_RETURN_IF_ERROR(CheckScratchSpace(planned));
      query.plan = std::make_shared<QueryPlan>(std::move(planned));
    }
    calls_.at(call).plan = plan ? query.plan : streams_.at(table)->open.settings.standing_query;
    return Operation{call, std::move(query)};
  });
}

// A question that is asked once must name columns that there are, so that a slip does not pass
// for a field that is yet to come. Before the first record, though, there is nothing to go by.
TableInfo Engine::TableForQuery(Id table) const {
  const auto stream = streams_.find(table);
  if (stream == streams_.end()) return snapshots_.at(table).table;
  TableInfo info = stream->second->table;
  info.schema.SetOpen(stream->second->open.spec->revision.surveys_first_rows);
  return info;
}

absl::StatusOr<Id> Engine::Query(Id table, const QuerySpec& query, ResultForm form,
                                 SharingPtr sharing) {
  MR_RETURN_IF_ERROR(FindTable(table).status());
  return BeginQuery(table, {.form = form, .sharing = std::move(sharing)},
                    [=, this] { return PlanQuery(query, TableForQuery(table), BuiltinCatalog()); });
}

absl::StatusOr<Id> Engine::FinishStandingQuery(Id stream) {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  return BeginQuery(stream, {.is_fed = found->open.settings.continues != 0}, nullptr);
}

absl::StatusOr<Id> Engine::TakeSnapshot(Id table, const SnapshotSpec& spec) {
  MR_RETURN_IF_ERROR(FindTable(table).status());
  // It takes nothing yet, but will as its rows are evicted.
  if (memory_.SnapshotBytes() > memory_.SnapshotAllowance()) {
    return LimitExceeded("snapshots hold their limit of ", memory_.SnapshotAllowance() / kMiB,
                         " MiB; close some, or raise memoryBytes");
  }
  return BeginSnapshot(table, spec);
}

absl::StatusOr<Id> Engine::BeginSnapshot(Id table, const SnapshotSpec& spec) {
  CatchUp(table);
  const Id id = Begin({Call::Kind::kCreate, table, options_.workers});
  snapshots_[id].finisher = static_cast<uint32_t>(id % options_.workers);
  return OrderBound(table, id, [=, this]() -> absl::StatusOr<Operation> {
    TableInfo info = TableForQuery(table);
    MR_ASSIGN_OR_RETURN(QueryPlan plan, PlanSnapshot(spec, info, BuiltinCatalog()));
    for (size_t i = info.schema.size(); i < plan.names.size(); ++i)
      MR_RETURN_IF_ERROR(info.schema.Add(plan.names[i], plan.root.types[i]));
    snapshots_.at(id).table = std::move(info);
    return Operation{
        id, runtime::TakeSnapshot{std::make_shared<QueryPlan>(std::move(plan)), spec.newest}};
  });
}

absl::StatusOr<Id> Engine::AddWindow(Id stream, WindowSpec spec, double now,
                                     std::vector<std::string> saved_shares) {
  return BeginWindow(stream, std::move(spec), {.made_at = now}, std::move(saved_shares));
}

absl::StatusOr<Id> Engine::AddWindowFrom(Id earlier, WindowSpec spec,
                                         const Inheritance& inheritance, double now) {
  const auto found = windows_.find(earlier);
  if (found == windows_.end()) return Closed("this window is closed");
  return BeginWindow(found->second.stream, std::move(spec),
                     {.made_at = now, .heir_to = earlier, .inheritance = inheritance}, {});
}

absl::StatusOr<Id> Engine::BeginWindow(Id stream, WindowSpec spec, WindowEntry entry,
                                       std::vector<std::string> saved_shares) {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  MR_RETURN_IF_ERROR(found->first_spec->CheckCanHaveWindows());
  CatchUp(stream);
  const Id id = Begin({Call::Kind::kCreate, stream, options_.workers});
  entry.id = id;
  windows_[id] = {stream, std::move(spec), std::move(entry)};
  const auto shares = std::make_shared<const std::vector<std::string>>(std::move(saved_shares));
  return OrderBound(stream, id, [=, this]() -> absl::StatusOr<Operation> {
    const auto window = windows_.find(id);
    if (window == windows_.end()) return Closed("this window is closed");
    if (found->inference.inferrer != nullptr) {
      MR_RETURN_IF_ERROR(WantFieldsOf(window->second.spec, *found->inference.inferrer));
      runtime::Revise revise;
      MR_RETURN_IF_ERROR(AdoptRevision(stream, revise));
      if (revise.spec != nullptr) SendRevision(stream, std::move(revise));
    }
    MR_ASSIGN_OR_RETURN(QueryPlan plan, PlanReading(id, {}));
    window->second.entry.plan = std::make_shared<QueryPlan>(std::move(plan));
    std::vector<WindowEntry> entries = WindowsOf(stream);
    if (!shares->empty()) entries.back().saved_shares = shares;
    return Operation{id, SetWindows{std::move(entries)}};
  });
}

std::vector<WindowEntry> Engine::WindowsOf(Id stream) const {
  std::vector<WindowEntry> entries;
  for (const auto& [id, window] : windows_) {
    if (window.stream == stream && window.entry.plan != nullptr) entries.push_back(window.entry);
  }
  return entries;
}

void Engine::OrderWindows(Id stream, Id call) {
  const auto bind = [=, this] { return Operation{call, SetWindows{WindowsOf(stream)}}; };
  OrderBound(stream, calls_.contains(call) ? call : 0, bind).IgnoreError();
}

absl::StatusOr<QueryPlan> Engine::PlanReading(Id window, const ReadSpec& read) const {
  const auto found = windows_.find(window);
  if (found == windows_.end()) return Closed("this window is closed");
  MR_ASSIGN_OR_RETURN(const Stream* stream, FindStream(found->second.stream));
  return millrace::PlanReading(found->second.spec, read, stream->table, BuiltinCatalog());
}

absl::StatusOr<Id> Engine::Read(Id window, const ReadSpec& read, double now, ResultForm form,
                                double clock_lead, SharingPtr sharing) {
  MR_RETURN_IF_ERROR(failure_);
  const auto found = windows_.find(window);
  if (found == windows_.end()) return Closed("this window is closed");
  return BeginQuery(found->second.stream,
                    {.window = window,
                     .now = now,
                     .form = form,
                     .clock_lead = clock_lead,
                     .sharing = std::move(sharing)},
                    [=, this] { return PlanReading(window, read); });
}

void Engine::Cancel(Id call) {
  if (calls_.contains(call)) outbox_.SendToAll(0, runtime::Cancel{call});
}

absl::StatusOr<Id> Engine::TakeCensus(Id stream, bool saves_windows) {
  MR_RETURN_IF_ERROR(FindStream(stream).status());
  CatchUp(stream);
  const Id call =
      Begin({saves_windows ? Call::Kind::kPlain : Call::Kind::kCensus, stream, options_.workers});
  Order(stream, {call, Count{.saves_windows = saves_windows}});
  return call;
}

absl::StatusOr<StreamStats> Engine::Statistics(Id stream) const {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  StreamStats stats = found->coordinator.Statistics(found->dispatcher.counters());
  if (found->inference.inferrer == nullptr) return stats;
  std::vector<QuerySpec> questions;
  for (const auto& [id, window] : windows_) {
    if (window.stream == stream) questions.push_back(window.spec.query);
  }
  stats.warnings = FindWarnings(stats.total.coverage, *found->open.spec, *found->inference.inferrer,
                                std::move(questions));
  return stats;
}

absl::StatusOr<Id> Engine::Shed(Id stream, double now) {
  MR_RETURN_IF_ERROR(FindStream(stream).status());
  const Id call = Begin({.table = stream, .replies_due = options_.workers});
  Order(stream, {call, runtime::Shed{now}});
  return call;
}

Id Engine::ShedSnapshot() {
  const auto oldest = std::ranges::find_if(snapshots_, [&](const auto& entry) {
    return entry.second.loss.ok() && !calls_.contains(entry.first);
  });
  const bool frees =
      oldest != snapshots_.end() && memory_.SnapshotBytes() > memory_.LeastSnapshotAllowance();
  if (frees) oldest->second.loss = LimitExceeded("this snapshot was freed to make room for input");
  const Id call = Begin({.replies_due = options_.workers});
  outbox_.SendToAll(frees ? oldest->first : 0, runtime::Discard{call});
  return call;
}

void Engine::NoteError(Id stream, const absl::Status& error) {
  if (const auto found = streams_.find(stream); found != streams_.end())
    found->second->coordinator.NoteError(error);
}

// What the votes of those rows came to is known, so none is held again.
StreamSettings Engine::ReplaySettings(const CheckpointMetadata& checkpoint) {
  StreamSettings settings{
      .start = {.begin_row = checkpoint.begin_row, .end_row = checkpoint.begin_row}};
  for (const auto& [column, agreed] : checkpoint.position.clocks)
    settings.start.clocks.push_back({column, agreed.ForReplay()});
  return settings;
}

absl::StatusOr<Id> Engine::Resume(Id stream, StreamPosition position, std::string keyed_rows) {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  for (auto& [column, agreed] : position.clocks)
    agreed.dictated = found->open.spec->NewAgreedTime().dictated;
  const Id call = Begin({.table = stream, .replies_due = options_.workers});
  Order(stream, {call, runtime::Resume{std::move(position), std::move(keyed_rows)}});
  return call;
}

}  // namespace millrace::runtime

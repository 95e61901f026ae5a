// What users ask of an engine. engine_workers.cc has what its workers tell it.

#include "core/runtime/engine.h"

#include <utility>

#include "core/execution/expression/builtin_catalog.h"

namespace millrace::runtime {

Engine::Stream::Stream(Open opened, const EngineOptions& options)
    : open(std::move(opened)),
      table(open.spec->table()),
      coordinator(*open.spec, open.settings, options.workers),
      dispatcher(*open.spec, options.workers, options.memory_bytes) {}

Engine::Engine(const EngineOptions& options)
    : options_(options), outbox_{kEngine, options.workers} {}

Id Engine::Begin(Call call) {
  calls_[++last_id_] = std::move(call);
  if (!failure_.ok()) FailCalls(failure_);
  return last_id_;
}

void Engine::Order(Id table, Operation operation) {
  const auto found = streams_.find(table);
  Stream* stream = found != streams_.end() ? found->second.get() : nullptr;
  if (stream == nullptr || !stream->open.settings.NeedsSequencer(*stream->open.spec))
    return outbox_.SendToAll(table, Execute{{}, std::move(operation)});
  outbox_.Send(stream->open.sequencer, table, Request{stream->next_number++, std::move(operation)});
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

absl::StatusOr<const StreamSpec*> Engine::FindSpec(Id stream) const {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  return found->open.spec.get();
}

// Streams take turns at which worker has their sequencer.
Id Engine::CreateStream(std::shared_ptr<const StreamSpec> spec, StreamSettings settings) {
  std::vector<StreamPosition::Clock>& clocks = settings.start.clocks;
  if (spec->time_column && settings.start.FindClock(*spec->time_column) == nullptr)
    clocks.push_back({*spec->time_column, spec->NewAgreedTime()});
  const Id id = Begin({Call::Kind::kCreate, last_id_ + 1, options_.workers});
  if (!failure_.ok()) return id;
  Open open{id, std::move(spec), std::move(settings), streams_made_++ % options_.workers};
  outbox_.SendToAll(id, open);
  streams_[id] = std::make_unique<Stream>(std::move(open), options_);
  return id;
}

// A stream goes only once its workers have done all that came before.
Id Engine::Close(Id id) {
  if (const auto window = windows_.extract(id)) {
    const Id stream = window.mapped().stream;
    const Id call = Begin({.table = stream, .replies_due = options_.workers});
    Order(stream, {call, SetWindows{WindowsOf(stream)}});
    return call;
  }
  if (const absl::StatusOr<Stream*> stream = FindStream(id); stream.ok()) {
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
  outbox_.SendToAll(table, runtime::Discard{call});
}

absl::StatusOr<std::span<char>> Engine::Room(Id stream) {
  MR_ASSIGN_OR_RETURN(Stream* const found, FindStream(stream));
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
    work.call = ++last_id_;
    SendWork(stream, worker, std::move(work));
  }
  if (!framed.ok()) events_.push_back({Event::Kind::kInputRefused, stream, framed});
  return absl::OkStatus();
}

absl::StatusOr<Id> Engine::Send(Id stream, uint32_t worker, Payload payload, double now,
                                uint64_t least_ordinal) {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  const StreamSettings& settings = found->open.settings;
  const Id call = Begin({.table = stream,
                         .replies_due = 1,
                         .plan = settings.answers_each_morsel ? settings.standing_query : nullptr});
  SendWork(stream, worker % options_.workers, {call, 0, now, least_ordinal, std::move(payload)});
  return call;
}

void Engine::SendWork(Id id, uint32_t worker, Work work) {
  Stream& stream = *streams_.at(id);
  work.number = stream.next_number++;
  outbox_.Send(worker, id, work);
  stream.dispatcher.NoteSent(worker, std::move(work));
}

// Sends on what has been gathered, so that a call sees all the pushes before it.
void Engine::CatchUp(Id table) {
  if (const absl::StatusOr<Stream*> stream = FindStream(table); stream.ok())
    Flush(table, Splitter::Edge::kMore, (*stream)->last_push_time).IgnoreError();
}

Id Engine::BeginQuery(Id table, RunQuery query) {
  CatchUp(table);
  const auto stream = streams_.find(table);
  const bool is_stream = stream != streams_.end();
  query.finisher = is_stream ? stream->second->open.sequencer : snapshots_.at(table).finisher;
  const Id call =
      Begin({.table = table,
             .replies_due = 1,
             .plan = query.plan ? query.plan : stream->second->open.settings.standing_query});
  Order(table, {call, std::move(query)});
  return call;
}

absl::StatusOr<Id> Engine::Query(Id table, const QuerySpec& query, ResultForm form) {
  MR_ASSIGN_OR_RETURN(const TableInfo* info, FindTable(table));
  MR_ASSIGN_OR_RETURN(QueryPlan plan, PlanQuery(query, *info, BuiltinCatalog()));
  return BeginQuery(table, {.plan = std::make_shared<QueryPlan>(std::move(plan)), .form = form});
}

absl::StatusOr<Id> Engine::FinishStandingQuery(Id stream) {
  MR_RETURN_IF_ERROR(FindStream(stream).status());
  return BeginQuery(stream, {});
}

absl::StatusOr<Id> Engine::TakeSnapshot(Id table, const SnapshotSpec& spec) {
  MR_ASSIGN_OR_RETURN(const TableInfo* info, FindTable(table));
  MR_ASSIGN_OR_RETURN(QueryPlan plan, PlanSnapshot(spec, *info, BuiltinCatalog()));
  CatchUp(table);
  const Id id = Begin({Call::Kind::kCreate, table, options_.workers});
  snapshots_[id] = {{plan.MakeSchema(), info->time_column},
                    static_cast<uint32_t>(id % options_.workers)};
  Order(table,
        {id, runtime::TakeSnapshot{std::make_shared<QueryPlan>(std::move(plan)), spec.newest}});
  return id;
}

absl::StatusOr<Id> Engine::AddWindow(Id stream, WindowSpec spec, double now,
                                     std::vector<std::string> saved_shares) {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  MR_ASSIGN_OR_RETURN(QueryPlan plan,
                      millrace::PlanReading(spec, {}, found->table, BuiltinCatalog()));
  CatchUp(stream);
  const Id id = Begin({Call::Kind::kCreate, stream, options_.workers});
  windows_[id] = {stream, std::move(spec), {id, std::make_shared<QueryPlan>(std::move(plan)), now}};
  std::vector<WindowEntry> entries = WindowsOf(stream);
  if (!saved_shares.empty())
    entries.back().saved_shares =
        std::make_shared<std::vector<std::string>>(std::move(saved_shares));
  Order(stream, {id, SetWindows{std::move(entries)}});
  return id;
}

std::vector<WindowEntry> Engine::WindowsOf(Id stream) const {
  std::vector<WindowEntry> entries;
  for (const auto& [id, window] : windows_) {
    if (window.stream == stream) entries.push_back(window.entry);
  }
  return entries;
}

absl::StatusOr<QueryPlan> Engine::PlanReading(Id window, const ReadSpec& read) const {
  const auto found = windows_.find(window);
  if (found == windows_.end()) return Closed("this window is closed");
  MR_ASSIGN_OR_RETURN(const Stream* stream, FindStream(found->second.stream));
  return millrace::PlanReading(found->second.spec, read, stream->table, BuiltinCatalog());
}

absl::StatusOr<Id> Engine::Read(Id window, const ReadSpec& read, double now, ResultForm form) {
  MR_ASSIGN_OR_RETURN(QueryPlan plan, PlanReading(window, read));
  return BeginQuery(windows_.at(window).stream,
                    {std::make_shared<QueryPlan>(std::move(plan)), window, now, form});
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
  return found->coordinator.Statistics(found->dispatcher.counters());
}

void Engine::NoteError(Id stream, const absl::Status& error) {
  if (const auto found = streams_.find(stream); found != streams_.end())
    found->second->coordinator.NoteError(error);
}

// What the votes of those rows came to is known, so none is held again.
StreamSettings Engine::ReplaySettings(const CheckpointMetadata& checkpoint) {
  StreamSettings settings{
      .start = {.begin_row = checkpoint.begin_row, .end_row = checkpoint.begin_row}};
  for (const auto& [column, agreed] : checkpoint.position.clocks) {
    AgreedTime replaying;
    replaying.dictated = agreed.time;
    settings.start.clocks.push_back({column, replaying});
  }
  return settings;
}

absl::StatusOr<Id> Engine::Resume(Id stream, StreamPosition position) {
  MR_ASSIGN_OR_RETURN(const Stream* found, FindStream(stream));
  for (auto& [column, agreed] : position.clocks)
    agreed.dictated = found->open.spec->NewAgreedTime().dictated;
  const Id call = Begin({.table = stream, .replies_due = options_.workers});
  Order(stream, {call, runtime::Resume{std::move(position)}});
  return call;
}

}  // namespace millrace::runtime

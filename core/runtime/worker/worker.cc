#include "core/runtime/worker/worker.h"

#include <algorithm>
#include <utility>

namespace millrace::runtime {

Worker::Worker(const EngineOptions& options, uint32_t index)
    : query_bytes_(options.query_bytes),
      context_{{index, options.workers},
               MemoryBudget(options.memory_bytes, options.workers),
               [this](bool with_staged) { return Held(with_staged); }},
      views_(context_, [this](Id stream) { return FindShard(stream); }),
      queries_(options.query_bytes, context_.budget, context_.outbox) {
  context_.observer = &views_;
}

Shard* Worker::FindShard(Id stream) const {
  const auto found = streams_.find(stream);
  return found != streams_.end() ? found->second.shard.get() : nullptr;
}

void Worker::Receive(Message message) {
  if (message.from != kEngine && message.epoch > context_.outbox.epoch)
    return early_messages_.push_back(std::move(message));
  own_messages_.push_back(std::move(message));
  Settle();
}

// What it sends itself comes before any more decoding, which keeps the sequencer's order.
void Worker::Settle() {
  while (true) {
    for (Envelope& envelope : std::exchange(context_.outbox.envelopes, {})) {
      envelope.to == context_.outbox.from ? own_messages_.push_back(std::move(envelope.message))
                                          : outgoing_.push_back(std::move(envelope));
    }
    if (!own_messages_.empty()) {
      Message next = std::move(own_messages_.front());
      own_messages_.pop_front();
      Handle(std::move(next));
      continue;
    }
    const auto resumes = [](auto& entry) {
      Sequencer* const sequencer = entry.second.shard->sequencer();
      return sequencer != nullptr && sequencer->Resume();
    };
    const auto decodes = [](auto& entry) { return entry.second.shard->DecodeReleased(); };
    if (views_.Deliver() || std::ranges::any_of(streams_, resumes) ||
        std::ranges::any_of(streams_, decodes))
      continue;
    Shard* const ready = NextToDecode();
    if (ready == nullptr && context_.outbox.envelopes.empty()) break;
    if (ready != nullptr) ready->DecodeNext();
  }
  TellMemory(context_.budget.step());
}

// Every worker takes morsels in the order that the engine made them, whatever their stream. So the
// oldest of all never waits behind one that is waiting for it.
Shard* Worker::NextToDecode() const {
  // Enough to stay busy while the sequencer's worker decodes a morsel of its own.
  constexpr size_t kMaxStagedMorsels = 4;
  Shard* oldest = nullptr;
  Shard::Staged staged;
  Shard::Staged of_connections;
  for (const auto& [id, stream] : streams_) {
    stream.shard->CountStaged(staged, of_connections);
    const Id call = stream.shard->next_call();
    if (call != 0 && (oldest == nullptr || call < oldest->next_call())) oldest = stream.shard.get();
  }
  const bool has_room =
      staged.morsels < kMaxStagedMorsels && staged.bytes <= context_.budget.step();
  return has_room && oldest != nullptr && !oldest->must_wait() ? oldest : nullptr;
}

void Worker::Handle(Message message) {
  constexpr size_t kCancellationsKept = 64;
  if (message.from == kEngine && !first_epoch_) first_epoch_ = message.epoch;
  // It was meant for the worker that this one replaces.
  if (!first_epoch_ || message.epoch < *first_epoch_) return;
  Message::Body& body = message.body;
  const auto answer = [&](Id call) {
    TellMemory(0);
    context_.outbox.Send(kEngine, message.table, Reply{call});
  };
  if (auto* open = std::get_if<Open>(&body)) {
    const Id call = open->call;
    std::unique_ptr<QueryExecutor> waiting = queries_.TakeWaiting(open->settings.continues);
    streams_[message.table] = {
        std::make_unique<Shard>(message.table, std::move(*open), context_, std::move(waiting))};
    answer(call);
  } else if (const auto* discard = std::get_if<Discard>(&body)) {
    streams_.erase(message.table);
    snapshots_.Erase(message.table);
    views_.Forget(message.table);
    answer(discard->call);
  } else if (auto* execute = std::get_if<runtime::Execute>(&body)) {
    Execute(message.table, std::move(*execute));
  } else if (auto* partial = std::get_if<Partial>(&body)) {
    if (const Id call = partial->call; call >= first_call_)
      queries_.TaskOf(call).Receive(message.from, std::move(*partial));
  } else if (const auto* result = std::get_if<KeepResult>(&body)) {
    snapshots_.Adopt(result->call, Snapshot::Of(result->rows));
  } else if (const auto* cancel = std::get_if<Cancel>(&body)) {
    queries_.Cancel(cancel->call);
    cancelled_.push_back(cancel->call);
    if (cancelled_.size() > kCancellationsKept) cancelled_.pop_front();
  } else if (const auto* news = std::get_if<MemoryNews>(&body)) {
    context_.budget.Hear(message.from, news->held);
  } else if (const auto* replaced = std::get_if<Replaced>(&body)) {
    context_.outbox.epoch = message.epoch;
    Replace(*replaced);
  } else if (const auto stream = streams_.find(message.table); stream != streams_.end()) {
    HandleForShard(*stream->second.shard, message);
  }
}

void Worker::HandleForShard(Shard& shard, Message& message) {
  Message::Body& body = message.body;
  if (auto* work = std::get_if<Work>(&body)) shard.Receive(std::move(*work));
  if (auto* admit = std::get_if<Admit>(&body)) shard.Receive(std::move(*admit));
  if (const auto* progress = std::get_if<Progress>(&body)) shard.Receive(*progress);
  if (const auto* sync = std::get_if<Sync>(&body)) shard.Receive(*sync);

  Sequencer* sequencer = shard.sequencer();
  if (auto* request = std::get_if<Request>(&body)) sequencer->Receive(std::move(*request));
  if (auto* submit = std::get_if<Submit>(&body))
    sequencer->Receive(message.from, std::move(*submit));
  if (auto* synced = std::get_if<Synced>(&body))
    sequencer->Receive(message.from, std::move(*synced));
}

void Worker::Execute(Id table, runtime::Execute execute) {
  const auto& [call, what] = execute.operation;
  if (const auto* live = std::get_if<LiveOperation>(&what)) return ExecuteLive(table, call, *live);
  Shard* const shard = FindShard(table);
  Reply reply{call};
  if (shard != nullptr) {
    Store& store = shard->store();
    if (const auto* resume = std::get_if<Resume>(&what)) {
      store.Resume(resume->saved);
      if (store.keyed() != nullptr && !resume->keyed_rows.empty())
        reply.status = store.keyed()->Restore(resume->keyed_rows);
    }
    if (execute.position.version > 0) shard->Receive(Progress{std::move(execute.position)});
    if (const auto* revise = std::get_if<Revise>(&what)) {
      const StreamSpecPtr earlier = shard->spec();
      shard->Receive(*revise);
      if (shard->spec() != earlier) views_.Revise(table);
      return;
    }
    if (const auto* shed = std::get_if<Shed>(&what)) {
      shard->Receive(*shed);
      // The sequencer may expect more than this has, even if that has not changed.
      if (shed->cause == Shed::Cause::kPush) told_.clear();
      if (shed->cause != Shed::Cause::kHost) return TellMemory(0);
    }
    if (const auto* set = std::get_if<SetWindows>(&what))
      reply.status = store.SetWindows(set->windows, context_.outbox.from, context_.outbox.workers);
  }
  if (call < first_call_) return;

  if (const auto* query = std::get_if<RunQuery>(&what)) {
    // So that rows which a query has counted are also counted if this worker dies.
    if (shard != nullptr && shard->changed() && !inputs_.empty())
      context_.outbox.Send(kEngine, table, Reply{.report = shard->TakeReport(/*full=*/false)});
    return StartQuery(table, call, *query);
  }
  if (const auto* take = std::get_if<TakeSnapshot>(&what))
    return snapshots_.Begin(call, table, *take, RowsOf(table),
                            shard != nullptr ? shard->store().DescribeKept() : ResultInfo());
  if (shard != nullptr) {
    views_.CatchUp(table);
    UpdateHostCounters(table);
    reply.report = shard->TakeReport(/*full=*/true);
    TellMemory(0);
  }
  if (const auto* count = std::get_if<Count>(&what); count != nullptr && count->saves_windows) {
    for (const auto& [id, window] : shard->store().windows())
      reply.saved.push_back({id, window->Save()});
    std::ranges::move(views_.Save(table), std::back_inserter(reply.saved));
  }
  context_.outbox.Send(kEngine, table, std::move(reply));
}

void Worker::ExecuteLive(Id stream, Id call, const LiveOperation& operation) {
  std::optional<View::Reading> reading = views_.Execute(stream, call, operation);
  if (!reading || call < first_call_) return;
  auto executor = std::make_unique<QueryExecutor>(
      std::make_shared<QueryPlan>(std::move(reading->plan)), std::move(reading->tables));
  executor->SetInfo(reading->info);
  QueryTask& task = BeginTask(call);
  task.share().view = std::move(reading->share);
  task.StartAlone(std::get<ReadView>(operation).how, std::move(executor));
}

QueryTask& Worker::BeginTask(Id call) {
  QueryTask& task = queries_.TaskOf(call);
  if (std::ranges::count(cancelled_, call) > 0) task.Cancel();
  return task;
}

void Worker::StartQuery(Id table, Id call, const RunQuery& query) {
  QueryTask& task = BeginTask(call);
  if (query.plan == nullptr)
    return task.Start(query, streams_.at(table).shard->TakeStandingQuery());
  if (query.window == 0) {
    std::vector<Snapshot> tables;
    if (table != 0) tables.push_back(RowsOf(table));
    for (const Id snapshot : query.tables) tables.push_back(RowsOf(snapshot));
    return task.Start(query, std::make_unique<QueryExecutor>(query.plan, std::move(tables)));
  }
  Store& store = streams_.at(table).shard->store();
  Window& window = *store.windows().at(query.window);
  const WindowTime time = task.share().time = query.sharing != nullptr && query.sharing->merges()
                                                  ? query.sharing->LatestTime(query.now)
                                                  : store.TimeOf(window, query);
  task.Start(query, std::make_unique<QueryExecutor>(query.plan, window, time,
                                                    queries_.LimitsOf(call).of_part));
}

void Worker::StepSnapshots() {
  const MemoryBudget& budget = context_.budget;
  const uint32_t self = context_.outbox.from;
  const uint64_t allowance = budget.PartOf(budget.SnapshotAllowance(), self);
  std::optional<Reply> reply = snapshots_.Step(allowance - std::min(allowance, SnapshotBytes()),
                                               budget.PartOf(query_bytes_, self));
  if (!reply) return;
  TellMemory(0);
  context_.outbox.Send(kEngine, 0, *std::move(reply));
}

// A result that has been kept is all on one worker.
Snapshot Worker::RowsOf(Id table) {
  if (const Snapshot* rows = snapshots_.Find(table)) return *rows;
  Shard* const shard = FindShard(table);
  return shard != nullptr ? shard->store().TakeSnapshot() : Snapshot();
}

void Worker::Replace(const Replaced& replaced) {
  first_call_ = replaced.first_call;
  queries_.Clear();
  context_.budget.Hear(replaced.worker, Holdings());
  context_.outbox.Send(replaced.worker, 0, MemoryNews{told_});
  for (const auto& [id, stream] : streams_) {
    if (Sequencer* sequencer = stream.shard->sequencer()) sequencer->Receive(replaced);
  }
  for (Message& message : std::exchange(early_messages_, {})) {
    if (message.from == replaced.worker && message.epoch < context_.outbox.epoch) continue;
    message.epoch > context_.outbox.epoch ? early_messages_.push_back(std::move(message))
                                          : own_messages_.push_back(std::move(message));
  }
}

void Worker::Step() {
  queries_.Step();
  if (snapshots_.busy()) StepSnapshots();
  Settle();
}

bool Worker::has_news() const {
  return std::ranges::any_of(streams_,
                             [](const auto& entry) { return entry.second.shard->has_news(); });
}

void Worker::SendNews() {
  for (const auto& [id, stream] : streams_) {
    if (Sequencer* sequencer = stream.shard->sequencer()) sequencer->SendProgress();
  }
  Settle();
  for (const auto& [id, stream] : streams_) {
    UpdateHostCounters(id);
    if (stream.shard->changed())
      context_.outbox.Send(kEngine, id, Reply{.report = stream.shard->TakeReport(/*full=*/true)});
  }
  TellMemory(0);
  Settle();
}

uint64_t Worker::SnapshotBytes() const {
  return snapshots_.MemoryBytes([&](Id id) {
    const auto found = streams_.find(id);
    return found == streams_.end() ? UINT64_MAX
                                   : found->second.shard->store().table().begin_ordinal();
  });
}

Holdings Worker::Held(bool with_staged) const {
  Holdings held = {{Holding::kSnapshots, SnapshotBytes()}};
  for (const auto& [id, stream] : streams_) {
    Shard::Staged staged;
    if (with_staged) stream.shard->CountStaged(staged, staged);
    held.push_back({id, stream.shard->MemoryBytes() + staged.bytes});
  }
  views_.ChargeSources(held);
  return held;
}

void Worker::TellMemory(uint64_t least_change) {
  const Outbox& outbox = context_.outbox;
  Holdings held = Held(/*with_staged=*/false);
  context_.budget.Hear(outbox.from, held);
  if (std::ranges::equal(held, told_, {}, &Holding::holder, &Holding::holder)) {
    uint64_t change = 0;
    for (size_t i = 0; i < held.size(); ++i)
      change += std::max(held[i].bytes, told_[i].bytes) - std::min(held[i].bytes, told_[i].bytes);
    if (change <= least_change) return;
  }
  const Message news{outbox.from, outbox.epoch, 0, MemoryNews{held}};
  // It hears of streams in their reports.
  if (told_.empty() || held.front() != told_.front()) outgoing_.push_back({kEngine, news});
  for (uint32_t worker = 0; worker < outbox.workers; ++worker) {
    if (worker != outbox.from) outgoing_.push_back({worker, news});
  }
  told_ = std::move(held);
}

}  // namespace millrace::runtime

#include "native/server/streams/stream.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/text/text.h"
#include "core/formats/common/output/encoder.h"
#include "core/formats/vectro/vectro_format.h"
#include "core/vector/cleared.h"
#include "native/server/names.h"
#include "native/server/streams/stream_group.h"

namespace millrace {

// A delivery on its way from thread to thread.
struct ServedStream::Change {
  WriteBatch batch;
  Receipt receipt;
  Json event;  // If it has that instead of rows.
  std::optional<uint64_t> rows_removed;
  double time = 0;
  bool wanted = true;
  bool deduplicated = false;
  StreamLog::Appended appended;
};

ServedStream::ServedStream(ServerContext& context, StreamGroup& group, const StreamConfig& config,
                           std::function<void()> changed)
    : context_(context),
      group_(group),
      config_(config),
      log_(config.name),
      columns_(config.spec),
      loop_(group.loop()),
      changed_(std::move(changed)),
      rows_(Must(context.flows().MakeHub<RowFrames>())),
      state_(columns_, context.engine()) {
  if (config.spec.dedup_last > 0) deduplicator_.emplace(config.spec.dedup_last);
}

std::unique_ptr<IngestPipeline> ServedStream::MakePipeline(bool resumes, Splitter::Origin origin) {
  Must(config_.spec.CheckTakesInput());
  auto pipeline = std::make_unique<IngestPipeline>(columns_, resumes, origin);
  pipeline->SetClock(WallClockMs);
  if (config_.durable) pipeline->PackRowGroups();
  return pipeline;
}

Task<StreamMetrics> ServedStream::Deliver(WriteBatch batch, Receipt receipt) {
  Change change{std::move(batch), std::move(receipt)};
  co_await Commit(change);
  co_return std::move(change.batch.metrics);
}

Task<std::optional<uint64_t>> ServedStream::Record(Json event, Receipt receipt) {
  Change change{{.spec = spec()}, std::move(receipt), std::move(event)};
  co_await Commit(change);
  co_return change.rows_removed;
}

Task<std::optional<uint64_t>> ServedStream::Delete(FilterSpec condition, Receipt receipt) {
  Must(spec()->BindDeletion(condition));
  return Record(
      Json::Object(
          {{"type", "delete"}, {"where", condition.where}, {"params", condition.parameters}}),
      std::move(receipt));
}

Task<> ServedStream::Release() {
  if (engine().With([&](const auto& core) { return core.HasViews(id()); }))
    co_await Record(Json::Object({{"type", "end"}}), {});
}

// After a start, its senders have their time to come back.
Task<> ServedStream::KeepTime(std::stop_token stop) {
  ServedStream& recorder = group_.RecorderOf(*this);
  const Json tick = Json::Object({{"type", "tick"}, {"stream", config_.name}});
  const auto record = [&]() -> Task<> { co_await recorder.Record(tick, {}); };
  double wait_ms = config_.spec.lateness;
  while (co_await Elapse(std::exchange(wait_ms, kTickMs), stop)) {
    const double now = recorder.Now();
    if (engine().With([&](const auto& core) { return core.IsTickDue(id(), now); }))
      (co_await Settled(record())).IgnoreError();
  }
}

Task<Result> ServedStream::ReadWindow(std::string window, ReadSpec read) {
  const double now = WallClockMs();
  const runtime::SharingPtr sharing =
      co_await context_.Gather({PartQuery::Window{config_.name, window, read}, now});
  Result result =
      (co_await loop_.Run(state_.Read(std::move(window), std::move(read), now, sharing))).result;
  if (sharing != nullptr) result.info.steady_ms = std::min(result.info.steady_ms, Peers::kFreshMs);
  co_return result;
}

Task<> ServedStream::SaveDerivedRows() {
  if (derived_rows_ && !derived_rows_->empty()) co_await group_.SaveNow();
}

InputHolds& ServedStream::holds() { return group_.holds(); }

Task<> ServedStream::Commit(Change& change) {
  const bool journalled = config_.durable || deduplicator_ || change.receipt.record;
  if (!journalled) CheckMemory(change.batch);
  change.time = state_.Now();
  co_await Await([&](const Resume& resume) {
    const auto answer = [&, resume](const ThreadedEngine::Outcome& outcome) {
      if (outcome.ok()) change.rows_removed = outcome->result.info.groups;
      resume(outcome.status());
    };
    const auto apply = [&, answer, resume] {
      loop_.Post([&, answer, resume] {
        if (change.wanted) Apply(change);
        if (change.wanted && !change.event.is_null())
          return group_.Apply(*this, change.event, change.time, answer);
        waiting_writers_.push_back(resume);
        ResumeWriters();
      });
    };
    if (!journalled) return apply();
    context_.journal().Submit([&](Database& database) { Write(database, change); },
                              [&, apply, resume](const absl::Status& outcome) {
                                if (outcome.ok() && change.appended.last_group > 0)
                                  revision_written_ = change.batch.spec->revision.number;
                                if (change.deduplicated)
                                  outcome.ok() ? deduplicator_->Keep() : deduplicator_->Undo();
                                outcome.ok() ? apply() : resume(outcome);
                              });
  });
}

bool ServedStream::IsFull(uint64_t more_bytes) {
  return engine().With([&](const auto& core) { return core.memory().IsFull(id(), more_bytes); });
}

absl::Status ServedStream::Refusal() {
  return engine().With([&](const auto& core) { return core.memory().Refusal(config_.name); });
}

void ServedStream::CheckMemory(const WriteBatch& batch) {
  if (!batch.groups.empty() && IsFull() && !FreesMemory(batch)) throw Failure(Refusal());
}

// Whether most of its rows are so late that `keepMs` would evict the oldest block.
bool ServedStream::FreesMemory(const WriteBatch& batch) {
  const std::optional<size_t> column = config_.spec.time_column;
  if (!column || engine().With([](const auto& core) { return core.memory().IsOverrun(); }))
    return false;
  const double earliest = frees_memory_at_;
  const double horizon = batch.spec->Horizon(*column, WallClockMs());
  int64_t lead = 0;
  for (const WriteBatch::RowGroup& group : batch.groups) {
    for (const double time : group.rows.columns[*column]->numbers)
      lead += time >= earliest && time <= horizon ? 1 : -1;
  }
  return lead > 0;
}

void ServedStream::Write(Database& database, Change& change) {
  change.wanted = !change.receipt.wanted || change.receipt.wanted(database);
  if (!change.wanted) return;
  CheckMemory(change.batch);
  if (!change.batch.groups.empty()) Must(holds().Check());
  change.batch.Conform(columns_.Latest());
  if (deduplicator_) {
    change.deduplicated = true;
    deduplicator_->Begin();
    change.batch.RemoveDuplicates(config_.spec.dedup_columns, *deduplicator_);
  }
  if (config_.durable) {
    // The time is stored as it will be used, which is never before the last.
    change.time = last_written_time_ = std::max(change.time, last_written_time_);
    if (change.batch.spec->revision.number != revision_written_)
      log_.Declare(database, *change.batch.spec);
    change.appended = log_.Append(database, change.batch, change.time, change.event);
  }
  if (change.receipt.record) change.receipt.record(database, change.batch.metrics);
}

void ServedStream::Apply(Change& change) {
  const std::vector<WriteBatch::RowGroup>& groups = change.batch.groups;
  uint64_t group_bytes = 0;  // On average.
  for (const auto& group : groups) group_bytes += group.rows.MemoryBytes() / groups.size();
  bytes_in_flight_ += group_bytes * groups.size();
  state_.Apply(change.batch, change.time, change.appended.last_group,
               [=, this] { loop_.Post([=, this] { NoteStored(group_bytes); }); });
  for (const auto& group : groups) {
    if (listeners_.use_count() > 1) PublishRows(change.batch.spec->schema(), group.rows);
  }
  Changed();
  if (config_.durable) group_.NoteUnsaved(change.appended.bytes);
}

void ServedStream::NoteStored(uint64_t bytes) {
  bytes_in_flight_ -= bytes;
  Changed();
  ResumeWriters();
}

// Writers go on while their rows go in, since any reading will be behind them. So small ones do not
// wait for a worker that is busy with a query. But they do once every worker has full row groups in
// hand, or while memory must be known exactly.
void ServedStream::ResumeWriters() {
  // Rows can take far more in windows than they do themselves, and a first row takes a whole block.
  constexpr uint64_t kGrowth = 16;
  const uint64_t workers = engine().workers();
  if (bytes_in_flight_ > 2 * workers * kRowGroupBytes) return;
  if (bytes_in_flight_ > 0 && IsFull((kGrowth * bytes_in_flight_) + (workers * kMaxBlockBytes)))
    return;
  for (const Resume& resume : std::exchange(waiting_writers_, {})) resume(absl::OkStatus());
}

void ServedStream::PublishRows(const Schema& schema, RecordBatch rows) {
  if (config_.spec.keys.merges) rows = WithoutMarks(rows);
  const std::unique_ptr<Encoder> encoder = Encoder::Create(kVectroFormat, schema);
  Messages messages;
  encoder->Begin(messages);
  if (const absl::Status fault = encoder->Write(rows, messages); !fault.ok())
    state_.NoteError(fault);
  RowFrames published{groups_published_++};
  for (std::string& frame : messages)
    published.frames.push_back(std::make_shared<const std::string>(std::move(frame)));
  rows_.Publish(std::move(published));
}

// On one of the engine's threads.
void ServedStream::Observe(runtime::Event& event) {
  if (event.kind == runtime::Event::Kind::kRows) {
    const Result& news = event.answer.result;
    if (derived_rows_) derived_rows_->Add(news.frame);
    if (listeners_.use_count() > 1)
      loop_.Post([this, news] { PublishRows(news.schema, news.frame); });
  } else if (is_open_) {
    loop_.Post([this] {
      if (config_.spec.query) state_.NoteChange();
      if (derived_rows_) group_.NoteUnsaved(derived_rows_->TakeNewBytes());
      Changed();
    });
  }
}

void ServedStream::Changed() {
  frees_memory_at_ = state_.EngineStatistics().next_expiry;
  context_.front().Post(changed_);
}

Task<Json> ServedStream::Statistics() {
  Json statistics = co_await loop_.Run(state_.Statistics());
  if (IsFull()) statistics.Add("full", true);
  co_return statistics;
}

void ServedStream::Note(std::function<void(StreamState&)> note) {
  loop_.Post([this, note = std::move(note)] {
    note(state_);
    Changed();
  });
}

Task<> ServedStream::Define(std::string name, Json definition, Receipt receipt) {
  return loop_.Run(Redefine(std::move(name), std::move(definition), std::move(receipt)));
}

// An heir to a window's totals is written together with a checkpoint that has them. Until that is
// on disk, the old window is the one that is read.
Task<> ServedStream::Redefine(std::string name, Json definition, Receipt receipt) {
  const Turns::Turn turn = co_await group_.TakeTurn();
  std::optional<NamedWindow> heir =
      config_.durable ? state_.MakeHeir(name, definition) : std::nullopt;
  absl::Cleanup close_heir = [&] {
    if (heir) state_.CloseWindow(heir->engine_id);
  };
  std::optional<StreamGroup::Checkpoint> checkpoint;
  if (heir) {
    definition = heir->definition;
    checkpoint = co_await group_.TakeCheckpoint(heir->engine_id);
  }

  std::optional<StreamLog::WindowEntry> entry;
  const auto write = [&](Database& database) {
    if (!receipt.wanted(database)) return;
    CheckDefinition(database, name, definition);
    entry = log_.Define(database, name, definition, std::nullopt, state_.Now());
    if (checkpoint) {
      group_.Save(database, *checkpoint);
      StreamLog::SaveHeir(database, checkpoint->streams.at(this), entry->id);
    }
    receipt.record(database, {});
  };
  const auto apply = [&](StreamState& state) {
    if (!heir) return state.Define(*entry);
    heir->id = entry->id;
    state.Replace(name, *std::exchange(heir, std::nullopt));
  };
  co_await Await([&](const Resume& resume) {
    context_.journal().Submit(write, [&, resume](const absl::Status& outcome) {
      if (!outcome.ok() || !entry) return resume(outcome);
      Note([&, resume](StreamState& state) { resume(Catching([&] { apply(state); })); });
    });
  });
}

void ServedStream::CheckDefinition(Database& database, const std::string& name,
                                   const Json& definition) const {
  std::vector<std::string> names;
  for (const StreamLog::WindowEntry& each : log_.Windows(database)) {
    if (!each.definition.is_null()) names.push_back(each.name);
  }
  const bool is_new = std::ranges::count(names, name) == 0;
  if (definition.is_null() && is_new) throw Failure(NoSuch("window", name, names));
  if (is_new && names.size() >= kMaxWindowsOfStream)
    throw Failure(LimitExceeded("the stream has the limit of ", kMaxWindowsOfStream, " windows"));
  if (!definition.is_null()) Must(WindowDefinition::Parse(definition, *spec()));
}

RecordBatch WithoutMarks(const RecordBatch& rows) {
  RecordBatch copy = rows.Gather(FirstColumns(rows.rows()));
  copy.ForEachBatch([&](const Batch& batch) {
    for (const auto& column : copy.columns) UnmarkCleared(*column, batch.offset, batch.size);
  });
  return copy;
}

}  // namespace millrace

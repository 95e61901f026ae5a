#include "native/server/stream.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/text/text.h"
#include "core/formats/common/output/encoder.h"
#include "core/formats/vectro/vectro_format.h"
#include "native/base/terminal_text.h"
#include "native/server/names.h"

namespace millrace {
namespace {

// Checkpoints and changes of windows take turns, so that they are written in the order made.
constexpr const char* kTotals = "totals";

}  // namespace

// A delivery on its way from thread to thread.
struct ServedStream::Change {
  WriteBatch batch;
  Receipt receipt;
  double time = 0;
  bool wanted = true;
  bool deduplicated = false;
  StreamLog::Appended appended;
};

ServedStream::ServedStream(ServerContext& context, const StreamConfig& config,
                           std::function<void()> changed)
    : context_(context),
      config_(config),
      log_(config.name),
      columns_(config.spec),
      loop_(context.NextStreamLoop()),
      changed_(std::move(changed)),
      rows_(Must(context.flows().MakeHub<RowFrames>())),
      state_(columns_, context.engine()) {
  if (config.spec.dedup_last > 0) deduplicator_.emplace(config.spec.dedup_last);
}

void ServedStream::Restore() {
  Database& database = context_.journal().database();
  const StreamLog::Inferred inferred =
      config_.durable ? log_.LoadInferred(database) : StreamLog::Inferred();
  const StreamSpecPtr at_checkpoint = columns_.Restore(inferred.at_checkpoint);
  const StreamSpecPtr latest = columns_.Restore(inferred.latest);
  const bool same_clock = log_.CheckColumns(database, *latest);
  changes_ = WindowChanges::Between(log_.Windows(database), config_, *latest, same_clock);

  if (config_.durable) {
    state_.Restore(database, log_, at_checkpoint, changes_.to_restore,
                   deduplicator_ ? &*deduplicator_ : nullptr);
    last_written_time_ = state_.last_arrival();
    for (const StreamLog::WindowEntry& entry : changes_.at_risk) CarryOver(entry);
  } else {
    state_.Create(latest, {});
    for (const StreamLog::WindowEntry& entry : changes_.to_restore) state_.Define(entry);
  }
  context_.Observe(state_.id(), [this] { loop_.Post([this] { Changed(); }); });
}

void ServedStream::CarryOver(const StreamLog::WindowEntry& entry) {
  if (std::optional<NamedWindow> heir = state_.MakeHeir(entry.name, entry.definition)) {
    heir->id = entry.id;
    changes_.to_amend.emplace_back(entry).definition = heir->definition;
    state_.Replace(entry.name, *std::move(heir));
    has_new_totals_ = true;
    return;
  }
  changes_.to_define.push_back(entry);
  if (state_.CanRebuild(entry.name, entry.definition)) return;
  const std::string address = absl::StrCat(config_.name, "/", entry.name);
  const std::string window =
      absl::StrCat("the window ", Quoted(entry.name), " of ", Quoted(config_.name));
  const bool goes = entry.definition.is_null();
  const auto is_meant = [&](const std::string& each) { return each == address || each == "*"; };
  if (std::ranges::none_of(context_.config().discarded_totals, is_meant)) {
    throw Failure(BadOption(window, goes ? " would be dropped" : " has changed",
                            " and lose totals that the rows kept cannot rebuild; undo the change, ",
                            goes ? "" : "make it in a window of another name, ",
                            "or start once with --discard-totals=", address));
  }
  Log(absl::StrCat(window, goes ? " is dropped" : " starts again from the rows kept"));
}

// New definitions and the totals that go with them are written together.
Task<> ServedStream::Declare() {
  std::optional<StreamLog::Checkpoint> checkpoint;
  if (has_new_totals_) checkpoint = co_await loop_.Run(state_.TakeCheckpoint());
  co_await context_.journal().Write([&](Database& database) {
    log_.Declare(database, *columns_.Latest());
    if (checkpoint) log_.Save(database, *checkpoint);
    for (const auto& entry : changes_.to_amend) StreamLog::Amend(database, entry);
    for (auto& entry : changes_.to_define)
      entry = log_.Define(database, entry.name, entry.definition, entry.configured, state_.Now());
  });
  co_await Call([this](StreamState& state) {
    for (const auto& entry : changes_.to_define) state.Define(entry);
    // However little comes before the next crash, what was replayed is not replayed for ever.
    bytes_since_checkpoint_ = checkpoint_due_bytes_;
    Changed();
  });
}

std::unique_ptr<IngestPipeline> ServedStream::MakePipeline(bool resumes, Splitter::Origin origin) {
  auto pipeline = std::make_unique<IngestPipeline>(columns_, resumes, origin);
  if (config_.durable) pipeline->PackRowGroups();
  return pipeline;
}

Task<StreamMetrics> ServedStream::Deliver(WriteBatch batch, Receipt receipt) {
  const bool journalled = config_.durable || deduplicator_ || receipt.record;
  if (!journalled) CheckMemory(batch);
  Change change{std::move(batch), std::move(receipt), state_.Now()};
  StreamMetrics account;
  co_await Await([&](const Resume& resume) {
    const auto apply = [&, resume] {
      loop_.Post([&, resume] {
        account = change.batch.account;
        if (change.wanted) Apply(change);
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
  co_return account;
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
    change.appended = log_.Append(database, change.batch, change.time);
  }
  if (change.receipt.record) change.receipt.record(database, change.batch.account);
}

void ServedStream::Apply(Change& change) {
  const std::vector<WriteBatch::RowGroup>& groups = change.batch.groups;
  uint64_t group_bytes = 0;  // On average.
  for (const auto& group : groups) group_bytes += group.rows.MemoryBytes() / groups.size();
  bytes_in_flight_ += group_bytes * groups.size();
  state_.Apply(change.batch, change.time, change.appended.last_group,
               [=, this] { loop_.Post([=, this] { NoteStored(group_bytes); }); });
  if (listeners_.use_count() > 1) PublishRows(change.batch);
  Changed();
  bytes_since_checkpoint_ += change.appended.bytes;
  if (!config_.durable || bytes_since_checkpoint_ < checkpoint_due_bytes_) return;
  if (!std::exchange(checkpointing_, true)) loop_.Spawn(SaveCheckpoint());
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

void ServedStream::PublishRows(const WriteBatch& batch) {
  const std::unique_ptr<Encoder> encoder = Encoder::Create(kVectroFormat, batch.spec->schema());
  for (const WriteBatch::RowGroup& group : batch.groups) {
    Messages messages;
    encoder->Begin(messages);
    if (const absl::Status fault = encoder->Write(group.rows, messages); !fault.ok())
      state_.NoteError(fault);
    RowFrames published{groups_published_++};
    for (std::string& frame : messages)
      published.frames.push_back(std::make_shared<const std::string>(std::move(frame)));
    rows_.Publish(std::move(published));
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
  const Turns::Turn turn = co_await turns_.Take(kTotals);
  std::optional<NamedWindow> heir =
      config_.durable ? state_.MakeHeir(name, definition) : std::nullopt;
  absl::Cleanup close_heir = [&] {
    if (heir) state_.CloseWindow(heir->engine_id);
  };
  std::optional<StreamLog::Checkpoint> checkpoint;
  if (heir) {
    definition = heir->definition;
    checkpoint = co_await state_.TakeCheckpoint();
  }

  std::optional<StreamLog::WindowEntry> entry;
  const auto write = [&](Database& database) {
    if (!receipt.wanted(database)) return;
    CheckDefinition(database, name, definition);
    entry = log_.Define(database, name, definition, std::nullopt, state_.Now());
    if (checkpoint) log_.SaveWithHeir(database, *checkpoint, entry->id);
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

Task<> ServedStream::Checkpoint() {
  if (config_.durable) co_await loop_.Run(SaveCheckpoint());
}

// A failure loses nothing: the row groups stay until a later checkpoint is written.
Task<> ServedStream::SaveCheckpoint() {
  Turns::Turn turn = co_await turns_.Take(kTotals);
  bytes_since_checkpoint_ = 0;
  const StreamLog::Checkpoint checkpoint = co_await state_.TakeCheckpoint();
  uint64_t bytes = 0;
  for (const auto& [window, totals] : checkpoint.totals) bytes += totals.size();
  checkpoint_due_bytes_ = std::max<uint64_t>(kCheckpointBytes, 2 * bytes);
  co_await Await([&](const Resume& resume) {
    context_.journal().Submit([&](Database& database) { log_.Save(database, checkpoint); },
                              [resume](const absl::Status&) { resume(absl::OkStatus()); },
                              Journal::Haste::kWithTheNext);
    turn = nullptr;
  });
  checkpointing_ = false;
}

}  // namespace millrace

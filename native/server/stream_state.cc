#include "native/server/stream_state.h"

#include <algorithm>
#include <numeric>
#include <semaphore>
#include <utility>

#include "core/base/failure.h"
#include "core/execution/expression/builtin_catalog.h"
#include "native/server/names.h"

namespace millrace {
namespace {

using runtime::Engine;

// How far a replay reads ahead of the workers.
constexpr ptrdiff_t kReplayedAtOnce = 64;

void Ignore(const ThreadedEngine::Outcome& /*outcome*/) {}

RecordBatch RowsFrom(const RecordBatch& rows, size_t first) {
  if (first == 0) return rows;
  std::vector<uint32_t> rest(rows.rows() - first);
  std::iota(rest.begin(), rest.end(), first);
  return rows.Gather(rest);
}

// In a journal of format 1, a window that went by a column of its own also kept its own time.
void AdoptOwnClocks(const std::deque<StreamLog::WindowEntry>& windows, const Schema& schema,
                    StreamLog::Checkpoint& checkpoint) {
  for (const StreamLog::WindowEntry& entry : windows) {
    const std::optional<WindowTime> time = Window::OwnTime(checkpoint.totals[entry.id]);
    const std::optional<size_t> column = schema.Find(entry.definition["timeColumn"].text());
    if (time && column) checkpoint.metadata.AdoptClock(*column, *time);
  }
}

}  // namespace

Task<runtime::Answer> Ask(ThreadedEngine& engine,
                          std::function<absl::StatusOr<runtime::Id>(Engine&)> call,
                          std::stop_token stop) {
  runtime::Answer answer;
  std::optional<std::stop_callback<std::function<void()>>> cancel;
  co_await Await([&](const Resume& resume) {
    const absl::StatusOr<runtime::Id> id =
        engine.Start(call, [&answer, resume](ThreadedEngine::Outcome outcome) {
          if (outcome.ok()) answer = *std::move(outcome);
          resume(outcome.status());  // NOLINT(bugprone-use-after-move): only its value was moved.
        });
    if (!id.ok()) return resume(id.status());
    cancel.emplace(stop, [&engine, id = *id] { engine.Cancel(id); });
  });
  co_return answer;
}

void StreamState::Create(StreamSpecPtr spec, runtime::StreamSettings settings) {
  settings.is_decoded = true;
  spec_ = std::move(spec);
  Must(engine_.Run([&](Engine& engine) { return engine.CreateStream(spec_, std::move(settings)); },
                   [&](runtime::Id id) { id_ = id; }));
}

void StreamState::Revise(const StreamSpecPtr& spec) {
  if (spec->revision.number <= spec_->revision.number) return;
  spec_ = spec;
  ++revision_;
  Must(engine_.Start([&](Engine& engine) { return engine.Revise(id_, spec); }, Ignore));
}

// Saved totals are of the columns as they stood at the checkpoint, so later ones come in after.
void StreamState::Restore(Database& database, const StreamLog& log,
                          const StreamSpecPtr& at_checkpoint,
                          std::deque<StreamLog::WindowEntry> windows, Deduplicator* deduplicator) {
  const StreamSpecPtr today = columns_.Latest();
  StreamLog::Checkpoint checkpoint = log.LoadCheckpoint(database, at_checkpoint);
  AdoptOwnClocks(windows, at_checkpoint->schema(), checkpoint);
  const CheckpointMetadata& metadata = checkpoint.metadata;
  Create(at_checkpoint, Engine::ReplaySettings(metadata));

  // A window that has no totals was made after the checkpoint, from the rows kept at that time.
  bool resumed = false;
  const auto come_to = [&](uint64_t seq) {
    if (!std::exchange(resumed, true)) {
      Must(engine_.Run([&](Engine& engine) { return engine.Resume(id_, metadata.position); }));
      metrics_ = checkpoint.account;
      last_group_ = checkpoint.group;
      last_arrival_ = metadata.position.last_arrival;
      restored_future_rows_ = metadata.future_rows;
    }
    for (; !windows.empty() && windows.front().since < seq; windows.pop_front())
      Define(windows.front(), std::exchange(checkpoint.totals[windows.front().id], ""));
  };
  const auto room = std::make_shared<std::counting_semaphore<>>(kReplayedAtOnce);
  const auto stored = [room] { room->release(); };
  log.Replay(database, checkpoint, today->schema(), [&](const StreamLog::RowGroup& group) {
    WriteBatch batch{{}, group.account, group.seq > checkpoint.group ? today : at_checkpoint};
    if (group.rows.rows() > 0) batch.groups.push_back({group.rows});
    if (const uint64_t evicted = metadata.begin_row - std::min(metadata.begin_row, group.first_row);
        group.seq > checkpoint.group) {
      come_to(group.seq);
      if (!batch.groups.empty()) room->acquire();
      Apply(batch, group.arrival_time, group.seq, stored);
    } else if (evicted < group.rows.rows()) {
      room->acquire();
      SendRows(RowsFrom(group.rows, evicted), group.seq, group.arrival_time, stored);
    }
    if (deduplicator == nullptr) return;
    if (group.seq <= checkpoint.group) batch.Conform(today);
    batch.RemoveDuplicates(today->dedup_columns, *deduplicator);
  });
  come_to(UINT64_MAX);
  TickClock(last_arrival_);
  for (const auto& [name, named] : windows_)
    columns_.Want(Must(WindowDefinition::Parse(named.definition, *today)).window);
  Revise(columns_.Latest());
  Must(engine_.Run([&](Engine& engine) { return engine.TakeCensus(id_); }));
}

// A row group's number picks its worker, so that after a restart sums round as they did before.
void StreamState::SendRows(RecordBatch rows, uint64_t seq, double arrival_time,
                           const std::function<void()>& stored) {
  const auto worker = static_cast<uint32_t>(seq % engine_.workers());
  const auto send = [&](Engine& engine) {
    return engine.Send(id_, worker, {.rows = std::move(rows)}, arrival_time);
  };
  engine_.Start(send, [stored](const ThreadedEngine::Outcome&) { stored(); }).IgnoreError();
}

void StreamState::Apply(WriteBatch& batch, double arrival_time, uint64_t last_group,
                        const std::function<void()>& stored) {
  Revise(batch.spec);
  batch.Conform(spec_);
  last_group_ = last_group > 0 ? last_group : last_group_ + batch.groups.size();
  uint64_t seq = last_group_ - batch.groups.size();
  for (const WriteBatch::RowGroup& group : batch.groups) {
    SendRows(group.rows, ++seq, arrival_time, stored);
    last_arrival_ = std::max(last_arrival_, arrival_time);
    ++revision_;
  }
  metrics_.Add(batch.account);
}

void StreamState::Define(const StreamLog::WindowEntry& entry, std::string_view saved_totals) {
  ++revision_;
  if (const auto old = windows_.extract(entry.name)) CloseWindow(old.mapped().engine_id);
  if (entry.definition.is_null()) return;

  WindowDefinition parsed = Must(WindowDefinition::Parse(entry.definition, *spec_));
  if (saved_totals.empty()) Revise(columns_.Want(parsed.window));
  NamedWindow& named =
      windows_[entry.name] = {entry.id, entry.definition, std::move(parsed.alerts)};
  absl::StatusOr<std::vector<std::string>> shares = std::vector<std::string>();
  const auto add = [&](Engine& engine) {
    return engine.AddWindow(id_, std::move(parsed.window), entry.time, *std::move(shares));
  };
  if (saved_totals.empty()) {
    named.engine_id = Must(engine_.Start(add, Ignore));
    return;
  }
  shares = SplitShares(saved_totals);
  if (!shares.ok() || !engine_.Run(add, [&](runtime::Id id) { named.engine_id = id; }).ok())
    throw Failure(JournalDamaged("a window's totals do not match its definition"));
}

void StreamState::CloseWindow(runtime::Id window) {
  engine_.Start([&](Engine& engine) { return engine.Close(window); }, Ignore).IgnoreError();
}

// With no clock, it stands where its rows have brought it.
ResultInfo StreamState::Describe(runtime::Id window) const {
  const ReadSpec read{{.limit = 0}};
  return Must(engine_.Run([&](Engine& engine) { return engine.Read(window, read, kMissing); }))
      .result.info;
}

ResultInfo StreamState::DescribeRebuilt(const WindowSpec& window) {
  Revise(columns_.Want(window));
  runtime::Id trial = 0;
  Must(engine_.Run([&](Engine& engine) { return engine.AddWindow(id_, window, Now()); },
                   [&](runtime::Id id) { trial = id; }));
  ResultInfo info = Describe(trial);
  CloseWindow(trial);
  return info;
}

std::optional<StreamState::NamedWindow> StreamState::MakeHeir(const std::string& name,
                                                              const Json& definition) {
  if (definition.is_null() || !windows_.contains(name)) return std::nullopt;
  const NamedWindow& named = windows_.at(name);
  Revise(columns_.Latest());
  if (std::optional<NamedWindow> heir = Inherit(named, definition)) return heir;
  if (!definition["every"].is_null()) return std::nullopt;
  const Slicing earlier = Must(WindowDefinition::Parse(named.definition, *spec_)).window.slicing;
  if (earlier.running() || CanRebuild(name, definition)) return std::nullopt;
  // The slices that its new length would choose may not be made of the old ones.
  Json with_old_slices = definition;
  with_old_slices.Set("every", earlier.every);
  if (!WindowDefinition::Parse(with_old_slices, *spec_).ok()) return std::nullopt;
  return Inherit(named, with_old_slices);
}

std::optional<StreamState::NamedWindow> StreamState::Inherit(const NamedWindow& named,
                                                             const Json& definition) {
  WindowDefinition parsed = Must(WindowDefinition::Parse(definition, *spec_));
  Revise(columns_.Want(parsed.window));
  const QueryPlan earlier = Must(
      engine_.With([&](const Engine& engine) { return engine.PlanReading(named.engine_id, {}); }));
  if (!Window::CanInherit(earlier,
                          Must(PlanReading(parsed.window, {}, spec_->table(), BuiltinCatalog()))))
    return std::nullopt;

  const Inheritance inheritance{Describe(named.engine_id).gap_end,
                                DescribeRebuilt(parsed.window).gap_end};
  runtime::Id heir = 0;
  Must(engine_.Run(
      [&](Engine& engine) {
        return engine.AddHeir(named.engine_id, parsed.window, inheritance, Now());
      },
      [&](runtime::Id id) { heir = id; }));
  return NamedWindow{StreamLog::kHeir, definition, std::move(parsed.alerts), heir};
}

void StreamState::Replace(const std::string& name, NamedWindow heir) {
  CloseWindow(std::exchange(windows_.at(name), std::move(heir)).engine_id);
  ++revision_;
}

bool StreamState::CanRebuild(const std::string& name, const Json& definition) {
  const auto rebuild = [&](const Json& json) {
    return DescribeRebuilt(Must(WindowDefinition::Parse(json, *spec_)).window);
  };
  if (const auto found = windows_.find(name); found != windows_.end()) {
    const NamedWindow& named = found->second;
    const ResultInfo rebuilt = rebuild(definition.is_null() ? named.definition : definition);
    const ResultInfo earlier = Describe(named.engine_id);
    return WindowDefinition::IsRebuiltWhole(rebuilt, &earlier);
  }
  if (!definition.is_null()) return WindowDefinition::IsRebuiltWhole(rebuild(definition), nullptr);
  const auto take_census = [&](Engine& engine) { return engine.TakeCensus(id_); };
  return Must(engine_.Run(take_census)).census.begin_row == 0;
}

ArrivalClock StreamState::TickClock(double now) const {
  const std::scoped_lock lock(clock_mutex_);
  clock_.Tick(now);
  return clock_;
}

Task<StreamLog::Checkpoint> StreamState::TakeCheckpoint() const {
  StreamLog::Checkpoint checkpoint{.group = last_group_, .account = metrics_, .spec = spec_};
  std::map<runtime::Id, uint64_t> journal_ids;
  for (const auto& [name, named] : windows_) journal_ids[named.engine_id] = named.id;
  const auto call = [&](Engine& engine) { return engine.TakeCensus(id_, /*saves_windows=*/true); };
  runtime::Census census = (co_await Ask(engine_, call)).census;
  checkpoint.metadata = {census.begin_row,
                         restored_future_rows_ + census.counters[Counter::kFuture],
                         std::move(census.position)};
  checkpoint.metadata.NoteExpiry(*checkpoint.spec);
  for (auto& [window, shares] : census.saved_windows) {
    const uint64_t id = journal_ids.contains(window) ? journal_ids[window] : StreamLog::kHeir;
    checkpoint.totals[id] = JoinShares(std::exchange(shares, {}));
  }
  co_return checkpoint;
}

Task<Result> StreamState::Read(std::string window, ReadSpec read) const {
  const runtime::Id id = FindWindow(window).engine_id;
  const auto call = [&](Engine& engine) {
    const double now = WallClockMs();
    return engine.Read(id, read, now, runtime::ResultForm::kRows, TickClock(now).lead);
  };
  co_return (co_await Ask(engine_, call)).result;
}

runtime::StreamStats StreamState::EngineStatistics() const {
  return *engine_.With([&](const Engine& engine) { return engine.Statistics(id_); });
}

const StreamState::NamedWindow& StreamState::FindWindow(std::string_view name) const {
  if (const auto found = windows_.find(name); found != windows_.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(windows_.size());
  for (const auto& [each, window] : windows_) names.push_back(each);
  throw Failure(NoSuch("window", name, names));
}

void StreamState::NoteError(const absl::Status& error) {
  if (errors_.size() == kMaxSamples) errors_.pop_front();
  errors_.push_back(FailureToJson(error));
}

void StreamState::NoteSource(size_t index, Json status) {
  if (index >= sources_.size()) sources_.resize(index + 1);
  sources_[index] = std::move(status);
}

Task<Json> StreamState::Statistics() const {
  using enum Counter;
  const auto array_of = [](const auto& items) {
    Json array = Json::Array();
    for (const Json& item : items) array.Push(item);
    return array;
  };
  StreamMetrics account = metrics_;
  const auto call = [&](Engine& engine) { return engine.TakeCensus(id_); };
  const runtime::Census census = (co_await Ask(engine_, call)).census;
  account.counters[kRows] = census.counters[kRows];
  account.counters[kRowsIn] = census.position.end_row;
  account.counters[kEvicted] = census.position.end_row - census.counters[kRows];
  account.counters[kFuture] = restored_future_rows_ + census.counters[kFuture];
  account.counters[kMemoryBytes] = census.counters[kMemoryBytes];
  account.counters[kUnparsedBytes] = static_cast<uint64_t>(unparsed_bytes_);
  Json windows = Json::Object();
  for (const auto& [name, named] : windows_) windows.Add(name, named.definition);

  Json statistics = account.ToJson(spec_->schema());
  if (spec_->is_open()) statistics.Add("columns", spec_->schema().ToJson());
  AddWarnings(columns_.FindWarnings(account.coverage, windows), statistics);
  statistics.Add("perWorker", array_of(std::vector{account.counters.ToJson()}));
  statistics.Add("errors", array_of(errors_));
  statistics.Add("sources", array_of(sources_));
  statistics.Add("windows", std::move(windows));
  co_return statistics;
}

}  // namespace millrace

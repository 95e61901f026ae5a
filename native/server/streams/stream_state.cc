#include "native/server/streams/stream_state.h"

#include <algorithm>
#include <utility>

#include "core/base/failure.h"
#include "core/execution/expression/builtin_catalog.h"
#include "native/server/names.h"

namespace millrace {
namespace {

using runtime::Engine;

void Ignore(const ThreadedEngine::Outcome& /*outcome*/) {}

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
  if (spec->query || spec->revision.number <= spec_->revision.number) return;
  spec_ = spec;
  ++revision_;
  Must(engine_.Start([&](Engine& engine) { return engine.Revise(id_, spec); }, Ignore));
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
  metrics_.Add(batch.metrics);
}

void StreamState::Apply(const Json& event, double time,
                        const std::function<void(ThreadedEngine::Outcome)>& done) {
  const auto call = [&](Engine& engine) {
    if (event["type"].text() == "tick") return engine.Tick(id_, time);
    if (event["type"].text() == "end") return engine.Release(id_, time);
    return engine.Delete(id_, {event["where"].text(), event["params"]});
  };
  if (const absl::Status refusal = engine_.Start(call, done).status(); !refusal.ok()) done(refusal);
}

void StreamState::Define(const StreamLog::WindowEntry& entry, std::string_view saved_totals) {
  ++revision_;
  if (const auto old = windows_.extract(entry.name)) CloseWindow(old.mapped().engine_id);
  if (entry.definition.is_null()) return;

  WindowDefinition parsed = Must(WindowDefinition::Parse(entry.definition, *spec()));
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
  const Slicing earlier = Must(WindowDefinition::Parse(named.definition, *spec())).window.slicing;
  if (earlier.running() || CanRebuild(name, definition)) return std::nullopt;
  // The slices that its new length would choose may not be made of the old ones.
  Json with_old_slices = definition;
  with_old_slices.Set("every", earlier.every);
  if (!WindowDefinition::Parse(with_old_slices, *spec()).ok()) return std::nullopt;
  return Inherit(named, with_old_slices);
}

std::optional<StreamState::NamedWindow> StreamState::Inherit(const NamedWindow& named,
                                                             const Json& definition) {
  WindowDefinition parsed = Must(WindowDefinition::Parse(definition, *spec()));
  Revise(columns_.Want(parsed.window));
  const QueryPlan earlier = Must(
      engine_.With([&](const Engine& engine) { return engine.PlanReading(named.engine_id, {}); }));
  if (!Window::CanInherit(earlier,
                          Must(PlanReading(parsed.window, {}, spec()->table(), BuiltinCatalog()))))
    return std::nullopt;

  const Inheritance inheritance{Describe(named.engine_id).gap_end,
                                DescribeRebuilt(parsed.window).gap_end};
  runtime::Id heir = 0;
  Must(engine_.Run(
      [&](Engine& engine) {
        return engine.AddWindowFrom(named.engine_id, parsed.window, inheritance, Now());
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
    return DescribeRebuilt(Must(WindowDefinition::Parse(json, *spec())).window);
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

void StreamState::TakeCheckpoint(runtime::Id heir, Saved& saved, const Resume& done) const {
  saved.checkpoint = {.group = last_group_, .metrics = metrics_, .spec = spec()};
  std::map<runtime::Id, uint64_t> journal_ids{{heir, StreamLog::kHeir}};
  for (const auto& [name, named] : windows_) journal_ids[named.engine_id] = named.id;
  const auto fill = [=, this, &saved](ThreadedEngine::Outcome outcome) {
    if (!outcome.ok()) return done(outcome.status());
    runtime::Census& census = outcome->census;
    StreamLog::Checkpoint& checkpoint = saved.checkpoint;
    checkpoint.metadata = {census.begin_row,
                           restored_future_rows_ + census.counters[Counter::kFuture],
                           std::move(census.position)};
    checkpoint.metadata.NoteExpiry(*checkpoint.spec);
    for (auto& [id, shares] : census.saved_windows) {
      if (journal_ids.contains(id)) {
        checkpoint.totals[journal_ids.at(id)] = JoinShares(std::exchange(shares, {}));
      } else {
        saved.states[id] = std::move(shares[runtime::kViewWorker]);
      }
    }
    done(absl::OkStatus());
  };
  const auto call = [&](Engine& engine) { return engine.TakeCensus(id_, /*saves_windows=*/true); };
  if (const absl::Status refusal = engine_.Start(call, fill).status(); !refusal.ok()) done(refusal);
}

Task<runtime::Answer> StreamState::Read(std::string window, ReadSpec read, double now,
                                        runtime::SharingPtr sharing) const {
  const runtime::Id id = FindWindow(window).engine_id;
  const auto call = [&](Engine& engine) {
    const double lead = TickClock(WallClockMs()).lead;
    return engine.Read(id, read, now, runtime::ResultForm::kRows, lead, sharing);
  };
  co_return co_await Ask(engine_, call);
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

void StreamState::NoteSink(size_t index, Json status) {
  if (index >= sinks_.size()) sinks_.resize(index + 1);
  sinks_[index] = std::move(status);
}

Task<Json> StreamState::Statistics() const {
  using enum Counter;
  const auto array_of = [](const auto& items) {
    Json array = Json::Array();
    for (const Json& item : items) array.Push(item);
    return array;
  };
  StreamMetrics metrics = metrics_;
  // Taken before the rows are counted, so that the count has all those of a closed source.
  Json sources = array_of(sources_);
  const auto call = [&](Engine& engine) { return engine.TakeCensus(id_); };
  const runtime::Census census = (co_await Ask(engine_, call)).census;
  metrics.counters[kRows] = census.counters[kRows];
  metrics.counters[kRowsIn] = census.position.end_row;
  metrics.counters[kEvicted] = census.position.end_row - census.counters[kRows];
  metrics.counters[kFuture] = restored_future_rows_ + census.counters[kFuture];
  metrics.counters[kMemoryBytes] = census.counters[kMemoryBytes];
  metrics.counters[kUnparsedBytes] = static_cast<uint64_t>(unparsed_bytes_);
  Json windows = Json::Object();
  for (const auto& [name, named] : windows_) windows.Add(name, named.definition);

  const StreamSpecPtr columns = spec();
  const runtime::StreamStats of_engine = EngineStatistics();
  Json errors = array_of(errors_);
  for (const absl::Status& error : of_engine.errors) errors.Push(FailureToJson(error));

  Json statistics = metrics.ToJson(columns->schema());
  if (of_engine.left_out) {
    statistics.Add("late", of_engine.left_out->late);
    statistics.Add("noTime", of_engine.left_out->no_time);
  }
  if (columns->is_open()) statistics.Add("columns", columns->schema().ToJson());
  AddWarnings(columns_.FindWarnings(metrics.coverage, windows), statistics);
  statistics.Add("perWorker", array_of(std::vector{metrics.counters.ToJson()}));
  statistics.Add("errors", std::move(errors));
  statistics.Add("sources", std::move(sources));
  if (!sinks_.empty()) statistics.Add("sinks", array_of(sinks_));
  statistics.Add("windows", std::move(windows));
  co_return statistics;
}

}  // namespace millrace

#include "native/engine/engine.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>

#include "core/formats/common/output/text_encoder.h"
#include "native/base/clock.h"
#include "native/engine/engine_host.h"
#include "native/libraries/libraries.h"

namespace millrace {
namespace {

Json ResultToJson(const Result& result) {
  Json rows = Json::Array();
  for (const std::string& row : JsonRows(result.schema, result.frame))
    rows.Push(Json::Parse(row).value_or(Json()));
  Json json = Json::Object({{"columns", result.schema.ToJson()}, {"rows", std::move(rows)}});
  if (result.info.view) json.Add("stats", result.info.ToJson());
  return json;
}

absl::StatusOr<Result> ReadView(EngineHost& host, runtime::Id view, const Json& options,
                                uint64_t known_revision, const std::stop_token& stop) {
  runtime::ViewRead how{.now = WallClockMs(), .known_revision = known_revision};
  MR_ASSIGN_OR_RETURN(how.options, ReadSpec::ParseForView(options));
  MR_ASSIGN_OR_RETURN(
      runtime::Answer answer,
      host.Run([&](runtime::Engine& engine) { return engine.ReadView(view, how); }, stop));
  return std::move(answer.result);
}

// One flow of a view. It reads only while its reader waits, and at most once a tick.
class ViewWatcher {
 public:
  ViewWatcher(EngineHost& host, runtime::Id view, Json options)
      : host_(host), view_(view), options_(std::move(options)) {}

  void Close() { is_closed_ = true; }

  // Returns whether the pull is over.
  bool Answer(const Emit<Json>& emit) {
    const double now_ms = SteadyClockMs();
    if (is_closed_ || now_ms < next_reading_ms_) return is_closed_;
    const absl::StatusOr<Result> result =
        ReadView(host_, view_, options_, now_ms < stale_at_ms_ ? revision_ : 0, {});
    if (!result.ok()) emit.Fail(result.status());
    if (!result.ok() || result->info.view->is_unchanged) return !result.ok();
    next_reading_ms_ = now_ms + kTickMs;
    stale_at_ms_ = now_ms + result->info.steady_ms;
    revision_ = result->info.view->revision;
    Json json = ResultToJson(*result);
    const std::string rows = json["rows"].Write();
    if (std::exchange(last_rows_, rows) == rows) return false;
    emit(std::move(json));
    return true;
  }

 private:
  EngineHost& host_;
  runtime::Id view_;
  Json options_;
  std::atomic<bool> is_closed_ = false;
  uint64_t revision_ = 0;
  double next_reading_ms_ = 0;
  double stale_at_ms_ = 0;  // When the clock alone may change its rows.
  std::string last_rows_;
};

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out.
Engine::Handle::~Handle() {
  if (host_ != nullptr) host_->Close(id_);
}

absl::Status Engine::Stream::Push(std::string_view bytes) { return host_->Push(id_, bytes); }
absl::StatusOr<Json> Engine::Stream::Flush() { return host_->Flush(id_, /*ends=*/false); }
absl::StatusOr<Json> Engine::Stream::End() { return host_->Flush(id_, /*ends=*/true); }

absl::StatusOr<uint64_t> Engine::Stream::Delete(std::string_view condition, Json parameters) {
  const FilterSpec filter{std::string(condition), std::move(parameters)};
  MR_ASSIGN_OR_RETURN(const runtime::Answer answer, host_->Run([&](runtime::Engine& engine) {
    return engine.Delete(id_, filter);
  }));
  return answer.result.info.groups;
}

absl::StatusOr<Json> Engine::View::Read(const Json& options, const std::stop_token& stop) const {
  MR_ASSIGN_OR_RETURN(const Result result, ReadView(*host_, id_, options, 0, stop));
  return ResultToJson(result);
}

Flow<Json> Engine::View::Watch(const Json& options) const {
  const auto watcher = std::make_shared<ViewWatcher>(*host_, id_, options);
  const auto pull = [host = host_, watcher](const Emit<Json>& emit) {
    host->StartPolling([watcher, emit] { return watcher->Answer(emit); });
  };
  return host_->flows().FromPull<Json>(pull, [watcher] {
    watcher->Close();
    return absl::OkStatus();
  });
}

absl::Status Engine::View::SetParameters(const Json& parameters) {
  return host_
      ->Run([&](runtime::Engine& engine) {
        return engine.SetParameters(id_, parameters, WallClockMs());
      })
      .status();
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(const Scope& owner, const Options& options) {
  if (options.workers > kMaxWorkers) return BadOption("'workers' must be at most ", kMaxWorkers);
  static std::once_flag once;
  std::call_once(once, UseNativeLibraries);
  const uint32_t cores = std::clamp(std::thread::hardware_concurrency(), 1U, kMaxWorkers);
  MR_ASSIGN_OR_RETURN(OwnedScope scope, owner.Child());
  auto host = std::make_shared<EngineHost>(
      runtime::EngineOptions{options.workers > 0 ? options.workers : cores,
                             options.memory_bytes.value_or(kDefaultMemoryBytes)},
      scope);
  MR_RETURN_IF_ERROR(scope.Defer([host] {
    host->Stop();
    return absl::OkStatus();
  }));
  return std::unique_ptr<Engine>(new Engine(std::move(host), std::move(scope)));
}

Engine::Engine(std::shared_ptr<EngineHost> host, OwnedScope scope)
    : host_(std::move(host)), scope_(std::move(scope)) {}

Engine::~Engine() = default;

absl::StatusOr<Engine::Stream> Engine::CreateStream(const Json& options) {
  MR_ASSIGN_OR_RETURN(StreamSpec parsed, StreamSpec::Parse(options));
  const auto spec = std::make_shared<const StreamSpec>(std::move(parsed));
  runtime::Id id = 0;
  MR_RETURN_IF_ERROR(
      host_->Run([&](runtime::Engine& engine) { return engine.CreateStream(spec); }, {}, &id)
          .status());
  Stream stream(host_, id);
  if (spec->query)
    MR_RETURN_IF_ERROR(
        host_->Run([&](runtime::Engine& engine) { return engine.StartQuery(id, WallClockMs()); })
            .status());
  return stream;
}

absl::StatusOr<Engine::View> Engine::Live(std::string_view sql, const Json& options) {
  MR_ASSIGN_OR_RETURN(const ViewSpec spec, ViewSpec::Parse(std::string(sql), options));
  runtime::Id id = 0;
  MR_RETURN_IF_ERROR(
      host_
          ->Run([&](runtime::Engine& engine) { return engine.AddView(spec, WallClockMs()); }, {},
                &id)
          .status());
  return View(host_, id);
}

absl::StatusOr<Json> Engine::Sql(std::string_view text, const Json& options,
                                 const std::stop_token& stop) {
  MR_ASSIGN_OR_RETURN(const SqlSpec spec, SqlSpec::Parse(std::string(text), options));
  MR_ASSIGN_OR_RETURN(
      const runtime::Answer answer,
      host_->Run([&](runtime::Engine& engine) { return engine.Sql(spec, WallClockMs()); }, stop));
  return ResultToJson(answer.result);
}

}  // namespace millrace

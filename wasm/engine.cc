// The engine, on the caller's thread. A method that begins a call gives its id.

#include "core/runtime/engine.h"

#include <deque>

#include "core/base/failure.h"
#include "core/execution/expression/builtin_catalog.h"
#include "wasm/envelopes.h"

namespace millrace::wasm {

template <>
struct Conversion<runtime::ResultForm> : NamedEnum<runtime::ResultForm, runtime::kResultFormNames> {
};

namespace {

using Called = absl::StatusOr<double>;

// From the text of its options.
template <typename Spec>
absl::StatusOr<Spec> ParseSpec(const std::string& options) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(options));
  return Spec::Parse(parsed);
}

absl::Status CheckQuery(const TableInfo& table, const std::string& query) {
  MR_ASSIGN_OR_RETURN(const QuerySpec spec, ParseSpec<QuerySpec>(query));
  return PlanQuery(spec, table, BuiltinCatalog()).status();
}

// For a table elsewhere.
absl::Status CheckQueryOfColumns(const std::string& columns, bool is_open,
                                 const std::string& query) {
  MR_ASSIGN_OR_RETURN(Schema schema, ParseSchema(columns));
  schema.SetOpen(is_open);
  return CheckQuery({std::move(schema)}, query);
}

Json EventToJson(const runtime::Event& event) {
  constexpr std::string_view kKinds[] = {"answered", "changed", "drained", "inputRefused", "rows"};
  Json json = Json::Object({{"kind", kKinds[static_cast<size_t>(event.kind)]}, {"id", event.id}});
  if (!event.status.ok()) json.Add("failure", FailureToJson(event.status));
  Json windows = Json::Array();
  for (const runtime::Id window : event.windows) windows.Push(window);
  json.Add("windows", std::move(windows));
  const Result& result = event.answer.result;
  json.Add("columns", result.schema.ToJson());
  if (const std::optional<ViewInfo>& view = result.info.view) json.Add("revision", view->revision);
  if (event.kind == runtime::Event::Kind::kAnswered) {
    json.Add("stats", result.info.ToJson());
    json.Add("blocksRead", result.info.blocks_read);
    json.Add("steadyMs", std::min(result.info.steady_ms, kMaxTime));
  }
  return json;
}

class BoundEngine {
 public:
  BoundEngine(uint32_t workers, std::optional<double> memory_bytes)
      : engine_({workers, static_cast<uint64_t>(memory_bytes.value_or(kDefaultMemoryBytes))}) {}

  Called CreateStream(const std::string& options) {
    MR_ASSIGN_OR_RETURN(StreamSpec spec, ParseSpec<StreamSpec>(options));
    return engine_.CreateStream(std::make_shared<StreamSpec>(std::move(spec)));
  }

  double Close(double id) { return static_cast<double>(engine_.Close(ToId(id))); }

  absl::StatusOr<Schema> Columns(double table) const {
    MR_ASSIGN_OR_RETURN(const TableInfo* info, engine_.FindTable(ToId(table)));
    return info->schema;
  }

  absl::StatusOr<bool> MayBeFedBinary(double stream) const {
    MR_ASSIGN_OR_RETURN(const StreamSpecPtr spec, engine_.FindSpec(ToId(stream)));
    return MayBeBinary(*spec->decode.format);
  }

  absl::StatusOr<BytesView> Room(double stream) {
    MR_ASSIGN_OR_RETURN(const std::span<char> room, engine_.Room(ToId(stream)));
    return BytesView{{room.data(), room.size()}};
  }

  absl::StatusOr<bool> Push(double stream, uint32_t count, bool more, double now) {
    return engine_.Push(ToId(stream), count, more, now);
  }

  absl::Status Flush(double stream, Splitter::Edge edge, double now) {
    return engine_.Flush(ToId(stream), edge, now);
  }

  absl::Status Check(double table, const std::string& query) const {
    MR_ASSIGN_OR_RETURN(const TableInfo* info, engine_.FindTable(ToId(table)));
    return CheckQuery(*info, query);
  }

  Called Query(double table, const std::string& query, runtime::ResultForm form) {
    MR_ASSIGN_OR_RETURN(const QuerySpec spec, ParseSpec<QuerySpec>(query));
    return engine_.Query(ToId(table), spec, form);
  }

  Called Sql(std::string text, const std::string& options, double now) {
    MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(options));
    MR_ASSIGN_OR_RETURN(const SqlSpec spec, SqlSpec::Parse(std::move(text), parsed));
    return engine_.Sql(spec, now, runtime::ResultForm::kSaved);
  }

  Called TakeSnapshot(double table, const std::string& options) {
    MR_ASSIGN_OR_RETURN(const SnapshotSpec spec, ParseSpec<SnapshotSpec>(options));
    return engine_.TakeSnapshot(ToId(table), spec);
  }

  Called AddWindow(double stream, const std::string& options, double now) {
    MR_ASSIGN_OR_RETURN(WindowSpec spec, ParseSpec<WindowSpec>(options));
    return engine_.AddWindow(ToId(stream), std::move(spec), now);
  }

  absl::StatusOr<bool> FollowsClock(double window, const std::string& options) const {
    MR_ASSIGN_OR_RETURN(const ReadSpec read, ParseSpec<ReadSpec>(options));
    MR_ASSIGN_OR_RETURN(const QueryPlan plan, engine_.PlanReading(ToId(window), read));
    return plan.follows_clock;
  }

  Called Read(double window, const std::string& options, double now) {
    MR_ASSIGN_OR_RETURN(const ReadSpec read, ParseSpec<ReadSpec>(options));
    return engine_.Read(ToId(window), read, now, runtime::ResultForm::kSaved);
  }

  Called AddView(std::string text, const std::string& options, double now) {
    MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(options));
    MR_ASSIGN_OR_RETURN(ViewSpec spec, ViewSpec::Parse(std::move(text), parsed));
    return engine_.AddView(std::move(spec), now);
  }

  Called StartQuery(double stream, double now) { return engine_.StartQuery(ToId(stream), now); }

  Called SetParameters(double view, const std::string& parameters, double now) {
    MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(parameters));
    return engine_.SetParameters(ToId(view), parsed, now);
  }

  Called ReadView(double view, const std::string& options, double now, double known_revision) {
    MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(options));
    MR_ASSIGN_OR_RETURN(ReadSpec read, ReadSpec::ParseForView(parsed));
    return engine_.ReadView(
        ToId(view), {std::move(read), now, runtime::ResultForm::kSaved, ToId(known_revision)});
  }

  Called Delete(double stream, std::string condition, const std::string& parameters) {
    MR_ASSIGN_OR_RETURN(Json parsed, Json::Parse(parameters));
    return engine_.Delete(ToId(stream), {std::move(condition), std::move(parsed)});
  }

  Called SetTail(double stream, bool is_on) {
    return engine_.SetTail(ToId(stream),
                           is_on ? std::optional(runtime::ResultForm::kSaved) : std::nullopt);
  }

  Called Release(double stream, double now) { return engine_.Release(ToId(stream), now); }
  void TickAll(double now) { engine_.TickAll(now); }

  void Cancel(double call) { engine_.Cancel(ToId(call)); }

  Called TakeCensus(double stream) { return engine_.TakeCensus(ToId(stream)); }

  absl::StatusOr<Json> Statistics(double stream) const {
    MR_ASSIGN_OR_RETURN(const runtime::StreamStats stats, engine_.Statistics(ToId(stream)));
    MR_ASSIGN_OR_RETURN(const Schema schema, Columns(stream));
    return stats.ToJson(schema);
  }

  absl::StatusOr<double> AgreedTime(double stream) const {
    MR_ASSIGN_OR_RETURN(const runtime::StreamStats stats, engine_.Statistics(ToId(stream)));
    return stats.time;
  }

  void NoteError(double stream, const std::string& code, const std::string& message) {
    engine_.NoteError(ToId(stream), WithCode(code, message));
  }

  absl::Status Receive(Input bytes) {
    MR_ASSIGN_OR_RETURN(runtime::Message message, ReadMessage(std::move(bytes)));
    engine_.Receive(std::move(message));
    return absl::OkStatus();
  }

  void ReplaceWorker(uint32_t worker, const std::string& cause) {
    engine_.ReplaceWorker(worker, WithCode("WORKER_DIED", cause));
  }

  void Fail(const std::string& cause) { engine_.Fail(WithCode("WORKER_DIED", cause)); }

  bool HasOutput() const { return engine_.has_output() || !events_.empty(); }
  std::optional<double> NextEnvelope() { return envelopes_.Next(engine_.TakeEnvelopes()); }
  std::vector<BytesView> message() const { return envelopes_.parts(); }

  // Null if there is none.
  Json NextEvent() {
    for (const runtime::Event& event : engine_.TakeEvents()) events_.push_back(EventToJson(event));
    if (events_.empty()) return {};
    Json next = std::move(events_.front());
    events_.pop_front();
    return next;
  }

 private:
  runtime::Engine engine_;
  EnvelopeQueue envelopes_;
  std::deque<Json> events_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(engine) {
  Conversion<runtime::ResultForm>::Register();
  Conversion<Splitter::Edge>::Register();
  emscripten::function("checkQuery(columns, isOpen, query)", &CheckQueryOfColumns);
  emscripten::class_<BoundEngine>("Engine")
      .constructor<uint32_t, std::optional<double>>()
      .function("createStream(options)", &BoundEngine::CreateStream)
      .function("close(id)", &BoundEngine::Close)
      .function("columns(table)", &BoundEngine::Columns)
      .function("mayBeBinary(stream)", &BoundEngine::MayBeFedBinary)
      .function("room(stream)", &BoundEngine::Room)
      .function("push(stream, count, more, now)", &BoundEngine::Push)
      .function("flush(stream, edge, now)", &BoundEngine::Flush)
      .function("check(table, query)", &BoundEngine::Check)
      .function("query(table, query, form)", &BoundEngine::Query)
      .function("sql(text, options, now)", &BoundEngine::Sql)
      .function("takeSnapshot(table, options)", &BoundEngine::TakeSnapshot)
      .function("addWindow(stream, options, now)", &BoundEngine::AddWindow)
      .function("followsClock(window, options)", &BoundEngine::FollowsClock)
      .function("read(window, options, now)", &BoundEngine::Read)
      .function("addView(text, options, now)", &BoundEngine::AddView)
      .function("startQuery(stream, now)", &BoundEngine::StartQuery)
      .function("setParameters(view, parameters, now)", &BoundEngine::SetParameters)
      .function("readView(view, options, now, knownRevision)", &BoundEngine::ReadView)
      .function("deleteRows(stream, condition, parameters)", &BoundEngine::Delete)
      .function("setTail(stream, isOn)", &BoundEngine::SetTail)
      .function("release(stream, now)", &BoundEngine::Release)
      .function("tickAll(now)", &BoundEngine::TickAll)
      .function("cancel(call)", &BoundEngine::Cancel)
      .function("takeCensus(stream)", &BoundEngine::TakeCensus)
      .function("statistics(stream)", &BoundEngine::Statistics)
      .function("agreedTime(stream)", &BoundEngine::AgreedTime)
      .function("noteError(stream, code, message)", &BoundEngine::NoteError)
      .function("receive(message)", &BoundEngine::Receive)
      .function("replaceWorker(worker, cause)", &BoundEngine::ReplaceWorker)
      .function("fail(cause)", &BoundEngine::Fail)
      .function("hasOutput", &BoundEngine::HasOutput)
      .function("nextEnvelope", &BoundEngine::NextEnvelope)
      .function("viewMessage", &BoundEngine::message)
      .function("nextEvent", &BoundEngine::NextEvent);
}

}  // namespace millrace::wasm

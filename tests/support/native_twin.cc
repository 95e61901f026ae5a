// A native Cluster over standard input and output, so that one test can drive it and the
// WebAssembly one. twins.mjs says what the requests are.
//
// In: the sizes of a request and its data, as uint32, then both. Out: the same for a reply and its
// attachment. With --targets it lists this machine's vector targets; given one, it uses that.

#include <array>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/failure.h"
#include "hwy/targets.h"
#include "native/libraries/libraries.h"
#include "tests/support/cluster.h"

namespace millrace {
namespace {

Splitter::Edge EdgeOf(const Json& name) {
  constexpr std::array<std::string_view, 5> kNames = {"more", "pause", "message", "end", "cut"};
  return static_cast<Splitter::Edge>(std::ranges::find(kNames, name.text()) - kNames.begin());
}

absl::Status Push(runtime::Engine& engine, const Json& request, std::string_view data) {
  const runtime::Id stream = request["id"].count();
  const double now = request["now"].number();
  while (!data.empty()) {
    MR_ASSIGN_OR_RETURN(const std::span<char> room, engine.Room(stream));
    const size_t count = data.copy(room.data(), room.size());
    data.remove_prefix(count);
    MR_RETURN_IF_ERROR(engine.Push(stream, count, !data.empty(), now).status());
  }
  return engine.Flush(stream, EdgeOf(request["edge"]), now);
}

absl::Status Feed(runtime::Worker& worker, const Json& request, std::string_view data) {
  const runtime::Id input = request["id"].count();
  MR_ASSIGN_OR_RETURN(char* const room, worker.Reserve(input, data.size()));
  data.copy(room, data.size());
  return worker.Feed(input, data.size(), EdgeOf(request["edge"]), request["now"].number()).status();
}

absl::StatusOr<runtime::Id> Begin(runtime::Engine& engine, const Json& request) {
  const std::string& op = request["op"].text();
  const runtime::Id id = request["id"].count();
  const Json& options = request["options"];
  const double now = request["now"].number();
  if (op == "createStream") {
    MR_ASSIGN_OR_RETURN(StreamSpec spec, StreamSpec::Parse(options));
    return engine.CreateStream(std::make_shared<StreamSpec>(std::move(spec)));
  }
  if (op == "query") {
    MR_ASSIGN_OR_RETURN(const QuerySpec spec, QuerySpec::Parse(options));
    return engine.Query(id, spec, runtime::ResultForm::kSaved);
  }
  if (op == "sql") {
    MR_ASSIGN_OR_RETURN(const SqlSpec spec, SqlSpec::Parse(request["text"].text(), options));
    return engine.Sql(spec, now, runtime::ResultForm::kSaved);
  }
  if (op == "cancel") {
    engine.Cancel(id);
    return id;
  }
  if (op == "takeSnapshot") {
    MR_ASSIGN_OR_RETURN(const SnapshotSpec spec, SnapshotSpec::Parse(options));
    return engine.TakeSnapshot(id, spec);
  }
  if (op == "addWindow") {
    MR_ASSIGN_OR_RETURN(WindowSpec spec, WindowSpec::Parse(options));
    return engine.AddWindow(id, std::move(spec), now);
  }
  if (op == "read") {
    MR_ASSIGN_OR_RETURN(const ReadSpec spec, ReadSpec::Parse(options));
    return engine.Read(id, spec, now, runtime::ResultForm::kSaved);
  }
  if (op == "addView") {
    MR_ASSIGN_OR_RETURN(ViewSpec spec, ViewSpec::Parse(request["text"].text(), options));
    return engine.AddView(std::move(spec), now);
  }
  if (op == "readView") {
    MR_ASSIGN_OR_RETURN(ReadSpec spec, ReadSpec::ParseForView(options));
    return engine.ReadView(id, {std::move(spec), now, runtime::ResultForm::kSaved});
  }
  if (op == "startQuery") return engine.StartQuery(id, now);
  if (op == "setParameters") return engine.SetParameters(id, options, now);
  if (op == "deleteRows") return engine.Delete(id, {request["text"].text(), options});
  if (op == "release") return engine.Release(id, now);
  if (op == "takeCensus") return engine.TakeCensus(id);
  return engine.Close(id);
}

Json TakeEvents(runtime::Engine& engine) {
  using enum runtime::Event::Kind;
  Json events = Json::Array();
  for (const runtime::Event& event : engine.TakeEvents()) {
    if (event.kind != kAnswered && event.kind != kInputRefused) continue;
    const Result& result = event.answer.result;
    Json json = Json::Object({{"kind", event.kind == kAnswered ? "answered" : "inputRefused"},
                              {"id", event.id},
                              {"columns", result.schema.ToJson()},
                              {"stats", result.info.ToJson()},
                              {"blocksRead", result.info.blocks_read}});
    if (!event.status.ok()) json.Add("failure", FailureToJson(event.status));
    events.Push(std::move(json));
  }
  return events;
}

absl::StatusOr<Json> Answer(Cluster& cluster, const Json& request, std::string_view data) {
  runtime::Engine& engine = cluster.engine();
  const std::string& op = request["op"].text();
  const runtime::Id id = request["id"].count();
  const auto index = static_cast<uint32_t>(request["worker"].count());
  if (op == "run") {
    cluster.Run(request["moves"].count());
    return TakeEvents(engine);
  }
  if (op == "tick") return Json(cluster.Tick(request["now"].number()));
  if (op == "statistics") {
    MR_ASSIGN_OR_RETURN(const runtime::StreamStats stats, engine.Statistics(id));
    return stats.ToJson((*engine.FindTable(id))->schema);
  }
  if (op == "push") {
    MR_RETURN_IF_ERROR(Push(engine, request, data));
  } else if (op == "openInput") {
    const bool events = request["events"].is_true();
    MR_RETURN_IF_ERROR(cluster.worker(index).OpenInput(id, id, {events}).status());
  } else if (op == "feed") {
    MR_RETURN_IF_ERROR(Feed(cluster.worker(index), request, data));
  } else if (op == "tickAll") {
    engine.TickAll(request["now"].number());
  } else if (op == "kill") {
    cluster.Kill(index);
  } else {
    MR_ASSIGN_OR_RETURN(const runtime::Id call, Begin(engine, request));
    return Json(call);
  }
  return Json();
}

void Write(std::string_view reply, std::string_view attachment) {
  const std::array sizes = {static_cast<uint32_t>(reply.size()),
                            static_cast<uint32_t>(attachment.size())};
  std::cout.write(reinterpret_cast<const char*>(sizes.data()), sizeof(sizes));
  std::cout << reply << attachment << std::flush;
}

std::string Read(uint32_t size) {
  std::string bytes(size, '\0');
  std::cin.read(bytes.data(), size);
  return bytes;
}

// The first request says how to make the cluster.
void Serve() {
  std::optional<Cluster> cluster;
  std::array<uint32_t, 2> sizes{};
  while (std::cin.read(reinterpret_cast<char*>(sizes.data()), sizeof(sizes))) {
    const absl::StatusOr<Json> request = Json::Parse(Read(sizes[0]));
    const std::string data = Read(sizes[1]);
    absl::StatusOr<Json> answer = request;
    if (!cluster) {
      const Json& memory = (*request)["memoryBytes"];
      cluster.emplace((*request)["workers"].count(), (*request)["seed"].count(),
                      memory.is_null() ? kDefaultMemoryBytes : memory.count());
    } else if (request.ok()) {
      answer = Answer(*cluster, *request, data);
    }
    const Json reply = answer.ok() ? Json::Object({{"ok", *answer}})
                                   : Json::Object({{"error", FailureToJson(answer.status())}});
    Write(reply.Write(), cluster->TakeAttachment());
  }
}

}  // namespace
}  // namespace millrace

int main(int argc, char** argv) {
  millrace::UseNativeLibraries();
  std::ios::sync_with_stdio(false);
  const std::string_view argument = argc > 1 ? argv[1] : "";
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (argument == "--targets") std::cout << hwy::TargetName(target) << '\n';
    if (argument == hwy::TargetName(target)) hwy::SetSupportedTargetsForTest(target);
  }
  if (argument != "--targets") millrace::Serve();
  return 0;
}

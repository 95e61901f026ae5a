// What each request on /ws does. session.cc has how they come and go.

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "native/server/http/session.h"
#include "native/server/http/subscriptions.h"
#include "native/server/names.h"
#include "native/server/query/answer_encoding.h"

namespace millrace {
namespace {

// So that one client does not have all the turns at the workers.
constexpr size_t kScansOfClient = 2;

void Answer(const Call& call, const Json& result) { call.Send(MakePush("result", result.Write())); }

}  // namespace

const Session::Operation& Session::FindOperation(const std::string& name) {
  static constexpr Operation kOperations[] = {
      {.name = "command", .serve = &Session::Command, .writes = true},
      {.name = "abort", .serve = &Session::Abort, .writes = true},
      {.name = "push", .serve = &Session::PushChunk, .writes = true},
      {.name = "ack", .serve = &Session::Acknowledge, .writes = true},
      {.name = "stats", .serve = &Session::Statistics},
      {.name = "replay", .serve = &Session::Replay},
      {.name = "query", .serve = &Session::Ask},
      {.name = "sql", .serve = &Session::AskSql},
      {.name = "read", .serve = &Session::Read},
      {.name = "snapshot", .serve = &Session::Hold, .lasts = true},
      {.name = "view", .serve = &Session::View, .lasts = true},
      {.name = "watch", .serve = &Session::Watch, .lasts = true},
      {.name = "status", .serve = &Session::Status, .lasts = true},
      {.name = "alerts", .serve = &Session::RaisedAlerts, .lasts = true},
      {.name = "progress", .serve = &Session::CommandProgress, .lasts = true},
      {.name = "sourceProgress", .serve = &Session::SourceProgress, .lasts = true},
      {.name = "events", .serve = &Session::Events, .lasts = true},
  };
  std::vector<std::string> names;
  for (const Operation& operation : kOperations) {
    if (names.emplace_back(operation.name) == name) return operation;
  }
  throw Failure(NoSuch("op", name, names));
}

Task<> Session::Command(CallPtr call) {
  Answer(*call, co_await services_.commands().Run((*call)["name"].text(), (*call)["args"],
                                                  (*call)["key"].text(), call->stop_token()));
}

Task<> Session::Abort(CallPtr call) {
  services_.commands().loads().Abort((*call)["key"].text());
  co_return Answer(*call, Json());
}

Task<> Session::PushChunk(CallPtr call) {
  ServedStream& stream = StreamOf(*call);
  const std::string& key = (*call)["key"].text();
  Must(CheckName("push's key", key));
  // One at a time, since each may decode to kMaxDecodedBodyBytes.
  while (pushing_) co_await changed_.Wait();
  pushing_ = true;
  const absl::Cleanup done = [this] { pushing_ = false; };
  auto [known_key, input] = std::exchange(pushed_[&stream], {});
  if (known_key != key) input = std::make_unique<PushedInput>(services_.context(), stream, key);
  const bool last = (*call)["end"].is_true();
  const Json counts = co_await input->Add((*call)["turn"].count(), call->body(), last);
  if (last) co_await stream.Release();
  Answer(*call, counts);
  if (!last) pushed_[&stream] = {key, std::move(input)};
}

Task<> Session::Acknowledge(CallPtr call) {
  const ServedTopic& topic = services_.catalog().Topic((*call)["topic"].text());
  CheckCursorIsFree(topic, *call);
  co_await services_.context().journal().Write([&](Database& database) {
    topic.log.Acknowledge(database, (*call)["cursor"].text(), (*call)["seq"].count());
  });
  Answer(*call, Json());
}

Task<> Session::Statistics(CallPtr call) {
  ServedStream& stream = StreamOf(*call);
  if (services_.context().peers() == nullptr)
    co_return Answer(*call, call->Shown(co_await stream.Statistics()));
  Answer(*call, call->Shown((co_await services_.catalog().Statistics(
                    /*redacted=*/false))[stream.config().name]));
}

Task<> Session::Replay(CallPtr call) {
  const Json events = co_await services_.commands().Replay((*call)["key"].text());
  Answer(*call, events.is_null() ? Json::Array() : call->Shown(events));
}

Task<> Session::Ask(CallPtr call) {
  co_await Scan(*call, RunQuery(services_.context(), StreamOf(*call), SnapshotOf(*call),
                                (*call)["query"], call->stop_token()));
}

Task<> Session::AskSql(CallPtr call) {
  if (!(*call)["sql"].is_string()) throw Failure(BadOption("'sql' must be a string"));
  co_await Scan(*call, RunSql(services_.context(), services_.catalog(), (*call)["sql"].text(),
                              (*call)["options"], call->stop_token()));
}

Task<> Session::Scan(const Call& call, Task<Result> query) {
  while (scans_ == kScansOfClient) co_await changed_.Wait();
  if (call.cancelled()) co_return;
  ++scans_;
  const absl::Cleanup done = [this] { --scans_; };
  const Result result = co_await std::move(query);
  co_await SendResult(call, result, Json::Object());
}

Task<> Session::Read(CallPtr call) {
  const std::shared_ptr<ServedView> view = co_await ViewOf(*call);
  ServedStream* const stream = view == nullptr ? &StreamOf(*call) : nullptr;
  const std::string& window = (*call)["window"].text();
  const Json& options = (*call)["options"];
  const Turns::Turn of_client = co_await readings_.Take("");
  const Turns::Turn of_readers =
      co_await (view ? view->TurnToRead() : TurnToRead(services_.context(), *stream, window));
  if (call->cancelled()) co_return;
  const Result result =
      co_await (view ? view->Read(Must(ReadSpec::ParseForView(options)))
                     : stream->ReadWindow(window, Must(ReadSpec::Parse(options))));
  co_await SendResult(*call, result, Json::Object({{"stats", result.info.ToJson()}}));
}

Task<> Session::SendResult(const Call& call, const Result& result, Json head) {
  const bool packed = call["packed"].is_true();
  ServerContext& context = services_.context();
  head.Add("columns", result.schema.ToJson());
  Push answer = co_await LoopToWrite(context, result).Call([&] {
    if (packed) return AsCountedPush(context, AsPackedRows(result));
    std::string text = R"("result":)" + head.Write();
    text.pop_back();
    AppendJsonArray(result, text += R"(,"rows":)");
    return AsCountedPush(context, std::move(text += "}}"));
  });
  packed ? call.SendWithBody(head, std::move(answer)) : call.Send(std::move(answer));
}

Task<> Session::Hold(CallPtr call) {
  services_.context().RequireNoCluster("snapshots");
  ServedStream& stream = StreamOf(*call);
  const std::shared_ptr<const HeldRows> from = SnapshotOf(*call);
  const auto is_held = [this](const auto& entry) {
    return !open_.at(entry.first).call->cancelled();
  };
  if (std::cmp_greater_equal(std::ranges::count_if(snapshots_, is_held), kMaxSnapshots))
    throw Failure(LimitExceeded("this client holds the limit of ", kMaxSnapshots, " snapshots"));
  auto& [owner, rows] = snapshots_[call->id()];
  const absl::Cleanup release = [&] { snapshots_.erase(call->id()); };
  rows = co_await HoldRows(stream, from, (*call)["derive"]);
  owner = &stream;
  call->Send(MakePush("item", Json::Object({{"columns", rows->schema.ToJson()}}).Write()));
  co_await call->Until([] { return false; });
}

Task<> Session::View(CallPtr call) {
  if (!(*call)["view"].is_null()) co_return co_await FollowView(co_await ViewOf(*call), call);
  if (!(*call)["sql"].is_string()) throw Failure(BadOption("'sql' must be a string"));
  ViewSpec spec = Must(ViewSpec::Parse((*call)["sql"].text(), (*call)["options"]));
  if (!spec.name.empty()) throw Failure(Unsupported("only a server's own views have names"));
  std::shared_ptr<ServedView>& view = views_[call->id()];
  const absl::Cleanup release = [&] { views_.erase(call->id()); };
  view = co_await ServedView::Open(services_.context(), std::move(spec));
  changed_.Notify();
  co_await FollowView(view, call);
}

Task<> Session::Watch(CallPtr call) { return WatchWindow(services_, std::move(call)); }
Task<> Session::Status(CallPtr call) {
  return FollowStatus(services_, services_.status(access_ == Access::kRead), std::move(call));
}
Task<> Session::RaisedAlerts(CallPtr call) {
  return FollowStatus(services_, services_.alerts(), std::move(call));
}
Task<> Session::CommandProgress(CallPtr call) { return FollowProgress(services_, std::move(call)); }
Task<> Session::SourceProgress(CallPtr call) {
  return FollowSourceProgress(services_, std::move(call));
}
Task<> Session::Events(CallPtr call) {
  services_.context().RequireNoCluster("topics");
  co_await ReadEvents(services_, std::move(call));
}

ServedStream& Session::StreamOf(const Call& call) {
  return services_.catalog().Stream(call["stream"].text());
}

// Null if the request names none.
Task<std::shared_ptr<ServedView>> Session::ViewOf(const Call& call) {
  const Json& view = call["view"];
  if (view.is_null()) co_return nullptr;
  if (view.is_string()) co_return services_.catalog().View(view.text());
  while (views_.contains(view.count()) && views_.at(view.count()) == nullptr)
    co_await changed_.Wait();
  if (!views_.contains(view.count())) throw Failure(Closed("this view is closed"));
  co_return views_.at(view.count());
}

std::shared_ptr<const HeldRows> Session::SnapshotOf(const Call& call) {
  if (call["snapshot"].is_null()) return nullptr;
  const auto found = snapshots_.find(call["snapshot"].count());
  if (found != snapshots_.end() && found->second.first == &StreamOf(call))
    return found->second.second;
  throw Failure(Closed("this snapshot is closed, or was lost with its connection"));
}

}  // namespace millrace

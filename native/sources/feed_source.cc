#include "native/sources/feed_source.h"

#include <utility>

#include "core/protocol/pulse.h"
#include "core/protocol/target.h"
#include "native/base/unpacker.h"
#include "native/net/url.h"

namespace millrace {
namespace {

using FeedAttempt = ConnectionSupervisor::Attempt;

std::string MessageText(const Json& message) {
  return message.is_string() ? message.text() : message.Write();
}

Task<> KeepTalking(const Json& target, Channel& channel, std::stop_token stop) {
  for (const Json& message : target["send"].items()) co_await channel.Write(message.text());
  if (!target["pingEvery"].is_number()) co_return;
  while (co_await Elapse(target["pingEvery"].number(), stop))
    co_await channel.Write(target["ping"].text());
}

// A ping may wait behind a write that is stuck, and must not hold up the verdict.
Task<> WatchPulse(double every_ms, Channel& channel, FeedAttempt& attempt) {
  Pulse pulse;
  TaskGroup pinging(co_await boost::asio::this_coro::executor);
  while (co_await Elapse(every_ms, attempt.stop_token())) {
    const Pulse::Verdict verdict =
        pulse.Beat(static_cast<double>(channel.activity()), attempt.is_listening());
    if (verdict == Pulse::Verdict::kGone) attempt.Abort(ConnectFailed("it answers no pings"));
    if (verdict == Pulse::Verdict::kPing && pinging.size() == 0) pinging.Start(channel.Ping());
  }
  Must(co_await pinging.Join());
}

// Sends the target's `send` and `ping`, and reads.
Task<> Converse(const Json& target, Channel& channel, SourceSink& sink, FeedAttempt& attempt) {
  attempt.Opened(StaleAfterOf(target));
  TaskGroup beside(co_await boost::asio::this_coro::executor);
  beside.Start(KeepTalking(target, channel, attempt.stop_token()));
  if (channel.framing() == Channel::Framing::kMessages)
    beside.Start(WatchPulse(target["keepAlive"].number(), channel, attempt));
  const absl::Status outcome = co_await Settled(ReadAll(channel, sink, &attempt));
  attempt.Abort(outcome);
  // A write fails only with the connection, of which the reader has the better account.
  (co_await beside.Join()).IgnoreError();
  Must(outcome);
}

class FeedReader final : public SourceReader {
 public:
  FeedReader(Json target, SourceHost& host) : target_(std::move(target)), host_(host) {}

  Task<> Read(SourceSink& sink, std::stop_token stop) override {
    co_await Supervise(host_, std::move(stop), [&](FeedAttempt& attempt) {
      attempt.reconnect = host_.retry() >= SourceHost::Retry::kConnections &&
                          (target_["reconnect"].is_null() || target_["reconnect"].is_true());
      return UseChannel(
          target_, {attempt.stop_token(), [&] { attempt.Listening(); }},
          [&](Channel& channel) { return Converse(target_, channel, sink, attempt); });
    });
  }

 private:
  Json target_;
  SourceHost& host_;
};

class FeedSource final : public Source {
 public:
  explicit FeedSource(Json target, bool is_plain = false)
      : Source({.name = ShownTarget(target),
                .extent = Extent::kConnection,
                .end_mark = EndMarkOf(target),
                .is_plain = is_plain}),
        target_(std::move(target)) {}

  Task<> Open(SourceHost& host) const override {
    FeedReader reader(target_, host);
    co_await host.Run(reader, host.stop_token());
  }

 private:
  Json target_;
};

absl::StatusOr<Json> TcpTargetOf(const SourceSpec& spec) {
  if (!spec.typed()) return spec.config;
  MR_ASSIGN_OR_RETURN(const Endpoint endpoint, Endpoint::Parse(spec.address));
  // Over TCP only a line feed says where a message ends, and a shell makes one hard to type.
  std::vector<std::string> lines = spec.flags.send;
  for (std::string& line : lines) line += line.ends_with('\n') ? "" : "\n";
  return Json::Object(
      {{"host", endpoint.host}, {"port", std::stoi(endpoint.port)}, {"send", Json::Array(lines)}});
}

}  // namespace

absl::StatusOr<SourcePtr> CreateTcpSource(const SourceSpec& spec) {
  MR_ASSIGN_OR_RETURN(const Json given, TcpTargetOf(spec));
  MR_ASSIGN_OR_RETURN(Json target, CheckFeedTarget(given, spec.may_be_binary));
  return std::make_shared<FeedSource>(std::move(target),
                                      /*is_plain=*/spec.typed() && spec.flags.send.empty());
}

absl::StatusOr<SourcePtr> CreateWebSocketSource(const SourceSpec& spec) {
  const Json typed = Json::Object({{"url", spec.address},
                                   {"send", Json::Array(spec.flags.send)},
                                   {"headers", spec.flags.headers}});
  MR_ASSIGN_OR_RETURN(Json target,
                      CheckFeedTarget(spec.typed() ? typed : spec.config, spec.may_be_binary));
  return std::make_shared<FeedSource>(std::move(target));
}

absl::StatusOr<Json> CheckFeedTarget(const Json& given, bool binary) {
  MR_ASSIGN_OR_RETURN(Json target, CheckTarget(given, binary));
  if (target["kind"].text() == "file")
    return Unsupported("a target with 'file' is for a browser; use 'path'");
  if (target["url"].is_string()) MR_RETURN_IF_ERROR(Url::Parse(target["url"].text()).status());
  Json messages = Json::Array();
  if (given["send"].is_array()) {
    for (const Json& message : given["send"].items()) messages.Push(MessageText(message));
  } else if (!given["send"].is_null()) {
    messages.Push(MessageText(given["send"]));
  }
  target.Set("send", std::move(messages));
  target.Set("ping", MessageText(given["ping"]["message"]));
  return target;
}

std::optional<double> StaleAfterOf(const Json& target) {
  const Json& stale_after = target["staleAfter"];
  return stale_after.is_number() ? std::optional(stale_after.number()) : std::nullopt;
}

Task<> Supervise(SourceHost& host, std::stop_token stop,
                 std::function<Task<>(ConnectionSupervisor::Attempt&)> run) {
  ConnectionSupervisor supervisor(
      {.run = std::move(run),
       .changed = [&host](const auto& status) { host.Report(status); },
       .retry_first_attempt = host.retry() >= SourceHost::Retry::kConnections,
       .clock = Clock::Steady(host.loop().context())});
  const std::stop_callback close(stop, [&] { supervisor.Close(); });
  co_await supervisor.Run();
}

Task<> ReadUntilEnd(Channel& channel, SourceSink& sink, ConnectionSupervisor::Attempt* attempt) {
  while (true) {
    if (attempt != nullptr) attempt->Listening();
    const std::optional<std::string_view> bytes = co_await channel.Read();
    if (attempt != nullptr) attempt->Heard();
    if (!bytes) co_return;
    if (channel.framing() == Channel::Framing::kMessages) {
      const std::optional<std::string> text = Decompressed(*bytes);
      sink.Add(text ? *text : *bytes);
      co_await sink.Room();
    } else {
      co_await AddInSteps(*bytes, sink);
    }
    if (sink.finished()) co_return;
  }
}

Task<> ReadAll(Channel& channel, SourceSink& sink, ConnectionSupervisor::Attempt* attempt) {
  sink.Begin(channel.framing());
  absl::Status outcome = co_await Settled(ReadUntilEnd(channel, sink, attempt));
  outcome.Update(Catching([&] { sink.End(outcome.ok()); }));
  Must(outcome);
}

}  // namespace millrace

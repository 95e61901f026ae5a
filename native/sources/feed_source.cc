#include "native/sources/feed_source.h"

#include <utility>

#include "core/protocol/target.h"
#include "native/net/url.h"

namespace millrace {
namespace {

std::string MessageText(const Json& message) {
  return message.is_string() ? message.text() : message.Write();
}

Task<> KeepTalking(const Json& target, Channel& channel, std::stop_token stop) {
  for (const Json& message : target["send"].items()) co_await channel.Write(message.text());
  if (!target["pingEvery"].is_number()) co_return;
  AsyncEvent stopped;
  const std::stop_callback wake(stop, [&] { stopped.Notify(); });
  while (!stop.stop_requested()) {
    co_await stopped.Wait(target["pingEvery"].number());
    co_await channel.Write(target["ping"].text());
  }
}

Task<> ReadUntilEnd(Channel& channel, SourceSink& sink, ConnectionSupervisor::Attempt* attempt) {
  while (true) {
    if (attempt != nullptr) attempt->Listening();
    const std::optional<std::string_view> bytes = co_await channel.Read();
    if (attempt != nullptr) attempt->Heard();
    if (!bytes) co_return;
    if (channel.framing() == Channel::Framing::kMessages) {
      sink.Add(*bytes);
      co_await sink.Room();
    } else {
      co_await AddInSteps(*bytes, sink);
    }
    if (sink.finished()) co_return;
  }
}

// One attempt: opens the target, sends its `send` and `ping`, and reads.
Task<> RunFeed(const Json& target, SourceSink& sink, ConnectionSupervisor::Attempt& attempt) {
  const ChannelPtr channel =
      co_await OpenChannel(target, {attempt.stop_token(), sink.last_event_id()});
  const Json& stale_after = target["staleAfter"];
  attempt.Opened(stale_after.is_number() ? std::optional(stale_after.number()) : std::nullopt);

  TaskGroup talking(co_await boost::asio::this_coro::executor);
  talking.Start(KeepTalking(target, *channel, attempt.stop_token()));
  const absl::Status outcome = co_await Settled(ReadAll(*channel, sink, &attempt));
  attempt.Abort(outcome);
  // A write fails only with the connection, of which the reader has the better account.
  (co_await talking.Join()).IgnoreError();
  Must(outcome);
  // A server of events ends its response, and expects to be asked again.
  if (channel->framing() == Channel::Framing::kEvents && !target["reconnect"].is_bool())
    throw Failure(ConnectFailed("the event stream ended"));
}

class FeedReader final : public SourceReader {
 public:
  FeedReader(Json target, SourceHost& host) : target_(std::move(target)), host_(host) {
    if (host.retry() == SourceHost::Retry::kNever) target_.Set("reconnect", false);
  }

  Task<> Read(SourceSink& sink, std::stop_token stop) override {
    ConnectionSupervisor supervisor(
        {.run = [&](auto& attempt) { return RunFeed(target_, sink, attempt); },
         .changed = [this](const auto& status) { host_.Report(status); },
         .retry_first_attempt = host_.retry() != SourceHost::Retry::kNever,
         .reconnect = Reconnects(),
         .clock = Clock::Steady(host_.loop().context())});
    const std::stop_callback close(stop, [&] { supervisor.Close(); });
    co_await supervisor.Run();
  }

 private:
  std::optional<bool> Reconnects() const {
    if (target_["reconnect"].is_bool()) return target_["reconnect"].is_true();
    // A body that has ended is whole, and asking again would only repeat its rows.
    if (target_["kind"].text() == "http" && host_.retry() != SourceHost::Retry::kAlways)
      return std::nullopt;
    return true;
  }

  Json target_;
  SourceHost& host_;
};

class FeedSource final : public Source {
 public:
  FeedSource(Json target, Extent extent, bool is_plain = false)
      : Source({.name = ShownTarget(target),
                .extent = extent,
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
  return std::make_shared<FeedSource>(std::move(target), Source::Extent::kConnection,
                                      /*is_plain=*/spec.typed() && spec.flags.send.empty());
}

absl::StatusOr<SourcePtr> CreateWebSocketSource(const SourceSpec& spec) {
  const Json typed = Json::Object({{"url", spec.address}, {"send", Json::Array(spec.flags.send)}});
  MR_ASSIGN_OR_RETURN(Json target,
                      CheckFeedTarget(spec.typed() ? typed : spec.config, spec.may_be_binary));
  target.Set("headers", spec.flags.headers);
  return std::make_shared<FeedSource>(std::move(target), Source::Extent::kConnection);
}

absl::StatusOr<SourcePtr> CreateHttpSource(const SourceSpec& spec) {
  const Json typed = Json::Object({{"url", spec.address}, {"headers", spec.flags.headers}});
  // The command line reads a body as it does a file, past any end mark.
  MR_ASSIGN_OR_RETURN(Json target, spec.typed() ? CheckFeedTarget(typed, /*binary=*/false)
                                                : CheckFeedTarget(spec.config, spec.may_be_binary));
  return std::make_shared<FeedSource>(std::move(target), Source::Extent::kOneInput);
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

Task<> ReadAll(Channel& channel, SourceSink& sink, ConnectionSupervisor::Attempt* attempt) {
  sink.Begin(channel.framing());
  absl::Status outcome = co_await Settled(ReadUntilEnd(channel, sink, attempt));
  outcome.Update(Catching([&] { sink.End(outcome.ok()); }));
  Must(outcome);
}

}  // namespace millrace

#include "native/net/feed.h"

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

Task<> ReadUntilEnd(Channel& channel, FeedSink& sink, ConnectionSupervisor::Attempt* attempt) {
  while (true) {
    if (attempt != nullptr) attempt->Listening();
    const std::optional<std::string_view> bytes = co_await channel.Read();
    if (attempt != nullptr) attempt->Heard();
    if (!bytes || !co_await sink.Receive(*bytes)) co_return;
  }
}

}  // namespace

Task<> ReadAll(Channel& channel, FeedSink& sink, ConnectionSupervisor::Attempt* attempt) {
  sink.Begin(channel.framing());
  absl::Status outcome = co_await Settled(ReadUntilEnd(channel, sink, attempt));
  outcome.Update(Catching([&] { sink.End(outcome.ok()); }));
  Must(outcome);
}

Task<> RunFeed(const Json& target, FeedSink& sink, ConnectionSupervisor::Attempt& attempt) {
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

}  // namespace millrace

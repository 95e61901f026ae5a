#include "native/net/nats/jetstream.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/text/text.h"
#include "native/net/supervisor.h"

namespace millrace {
namespace {

// A request that comes during an election, or goes to a node that has died, is never answered.
constexpr double kJetStreamAnswerMs = 2500;

constexpr uint64_t kWrongLastSequence = 10'071;

absl::Status StatusOfApiError(const Json& error) {
  const std::string message = "JetStream said: " + error["description"].text();
  if (error["err_code"].count() == kWrongLastSequence) return absl::AbortedError(message);
  if (error["code"].count() == 404) return absl::NotFoundError(message);
  return ConnectFailed(message);
}

}  // namespace

Task<Json> JetStreamAnswerTo(NatsConnection& connection, NatsConnection::Ticket ticket) {
  const std::optional<NatsConnection::Reply> reply =
      co_await connection.ReplyTo(std::move(ticket), kJetStreamAnswerMs);
  if (!reply) throw Failure(ConnectFailed("JetStream does not answer"));
  if (reply->has_no_responders)
    throw Failure(ConnectFailed("JetStream is not there; is nats-server run with -js?"));
  Json answer = Json::Parse(reply->body).value_or(Json());
  if (!answer.is_object()) throw Failure(ConnectFailed("JetStream's answer is not JSON"));
  if (!answer["error"].is_null()) throw Failure(StatusOfApiError(answer["error"]));
  co_return answer;
}

Task<Json> CallJetStream(NatsConnection& connection, const std::string& call,
                         const Json& arguments) {
  return JetStreamAnswerTo(
      connection,
      connection.Request("$JS.API." + call, arguments.is_null() ? "" : arguments.Write()));
}

Task<Json> FindAddressedStream(NatsConnection& connection, BrokerAddress address) {
  Json info;
  try {
    info = co_await CallJetStream(connection, "STREAM.INFO." + address.stream);
  } catch (const Failure& failure) {
    if (!absl::IsNotFound(failure.status())) throw;
    throw Failure(
        absl::NotFoundError(absl::StrCat("JetStream has no stream ", Quoted(address.stream))));
  }
  // One that copies other streams does not list their subjects.
  const Json& config = info["config"];
  std::vector<std::string> subjects;
  for (const Json& subject : config["subjects"].items()) subjects.push_back(subject.text());
  const auto overlaps = [&](const std::string& subject) { return address.Overlaps(subject); };
  if (config["mirror"].is_null() && config["sources"].is_null() &&
      std::ranges::none_of(subjects, overlaps)) {
    throw Failure(
        absl::NotFoundError(absl::StrCat("the stream ", Quoted(address.stream), " does not hold ",
                                         Quoted(address.subject), ", but ", QuotedList(subjects))));
  }
  co_return info;
}

Task<Json> FindStoredMessage(NatsConnection& connection, std::string stream, Json selector) {
  try {
    co_return (co_await CallJetStream(connection, "STREAM.MSG.GET." + stream, selector))["message"];
  } catch (const Failure& failure) {
    if (!absl::IsNotFound(failure.status())) throw;
  }
  co_return Json();
}

}  // namespace millrace

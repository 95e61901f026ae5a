#include "native/cluster/nats_link.h"

#include "absl/strings/escaping.h"
#include "native/net/nats/jetstream.h"

namespace millrace {
namespace {

// A lease runs out in seconds, so there is no time for a growing wait.
constexpr double kRelinkMs = 250;

}  // namespace

Task<> NatsLink::Run(std::stop_token stop, std::function<Task<>(NatsConnection&)> session,
                     std::function<void(const absl::Status&)> lost) {
  do {
    const auto connection = std::make_shared<NatsConnection>(address_);
    loss_ = co_await Settled(
        connection->Run(stop, [&] { return session(*(connection_ = connection)); }));
    connection_ = nullptr;
    if (!stop.stop_requested()) lost(loss_);
  } while (co_await Elapse(kRelinkMs, stop));
}

std::shared_ptr<NatsConnection> NatsLink::Get() const {
  if (connection_ == nullptr)
    throw Failure(ConnectFailed("the broker is offline: ", loss_.message()));
  return connection_;
}

Task<Json> NatsLink::Call(std::string call, Json arguments) const {
  const std::shared_ptr<NatsConnection> connection = Get();
  co_return co_await CallJetStream(*connection, call, arguments);
}

Task<uint64_t> NatsLink::Store(std::string subject, std::string body, std::string headers) const {
  const std::shared_ptr<NatsConnection> connection = Get();
  const Json answer =
      co_await JetStreamAnswerTo(*connection, connection->Request(subject, body, headers));
  if (answer["duplicate"].is_true())
    throw Failure(absl::AbortedError("JetStream has a message with that id"));
  co_return answer["seq"].count();
}

Task<NatsLink::Stored> NatsLink::Fetch(std::string stream, Json selector) const {
  const std::shared_ptr<NatsConnection> connection = Get();
  const Json message =
      co_await FindStoredMessage(*connection, std::move(stream), std::move(selector));
  Stored stored{message["seq"].count()};
  if (!absl::Base64Unescape(message["data"].text(), &stored.body))
    throw Failure(ConnectFailed("JetStream's answer is damaged"));
  co_return stored;
}

Task<> NatsLink::MakeStreamIfMissing(Json config, std::optional<uint64_t> replicas) const {
  const std::string name = config["name"].text();
  try {
    co_await Call("STREAM.INFO." + name);
    co_return;
  } catch (const Failure& failure) {
    if (!absl::IsNotFound(failure.status())) throw;
  }
  config.Add("storage", "file");
  config.Add("discard", "new");
  config.Add("allow_rollup_hdrs", true);
  config.Add("num_replicas", replicas.value_or(Get()->is_clustered() ? 3 : 1));
  co_await Call("STREAM.CREATE." + name, std::move(config));
}

}  // namespace millrace

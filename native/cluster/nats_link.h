#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <utility>

#include "native/net/nats/nats_connection.h"

namespace millrace {

// A connection to NATS that is made again, at once, whenever it is lost. Like all else in this
// folder, it belongs to one loop.
class NatsLink {
 public:
  struct Stored {
    uint64_t sequence = 0;
    std::string body;
  };

  explicit NatsLink(BrokerAddress address) : address_(std::move(address)) {}

  // `session` runs for each connection, which ends with it. `lost` hears why.
  Task<> Run(std::stop_token stop, std::function<Task<>(NatsConnection&)> session,
             std::function<void(const absl::Status&)> lost);

  // Throws if there is none at the moment.
  std::shared_ptr<NatsConnection> Get() const;
  bool is_online() const { return connection_ != nullptr; }

  // As CallJetStream().
  Task<Json> Call(std::string call, Json arguments = {}) const;

  // Gives the sequence that a stream has stored the message under. It is aborted if `headers` have
  // a condition that fails, or an id that is taken.
  Task<uint64_t> Store(std::string subject, std::string body, std::string headers = "") const;

  // The one that `selector` picks, as STREAM.MSG.GET takes it. With none, its sequence is 0.
  Task<Stored> Fetch(std::string stream, Json selector) const;

  // `config` needs only what differs from the usual for a bucket.
  Task<> MakeStreamIfMissing(Json config, std::optional<uint64_t> replicas) const;

 private:
  BrokerAddress address_;
  std::shared_ptr<NatsConnection> connection_;
  absl::Status loss_ = ConnectFailed("it has yet to connect");
};

}  // namespace millrace

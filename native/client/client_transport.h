#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/protocol/client_protocol.h"
#include "native/base/loop.h"
#include "native/net/channel.h"
#include "native/net/supervisor.h"

namespace millrace {

// Moves messages between the core's conversation and whichever socket the supervisor has open.
// Any thread may use it. It calls back on its own, which must not be made to wait.
class ClientTransport {
 public:
  // An error is the request's end, as is news of the kind kResult. With kRows, the value is them.
  using Receiver = std::function<void(absl::StatusOr<ClientProtocol::Event>)>;
  using Listener = std::function<void(const ConnectionSupervisor::Status&)>;

  // `target` is from CheckTarget(). It starts to connect at once.
  ClientTransport(Json target, bool retry_first_attempt, Listener listener);
  ~ClientTransport();

  // Waits for the first hello, and gives the latest.
  absl::StatusOr<Json> AwaitHello();

  // The request is put to each connection until it has ended. Returns its id.
  absl::StatusOr<uint64_t> Ask(Json request, Receiver receiver, std::string_view body = "");
  void Pull(uint64_t id);
  void Withdraw(uint64_t id);

  // Waits until the connection has closed, and every request has failed.
  void Close();

 private:
  Task<> Run(ConnectionSupervisor::Attempt& attempt);
  Task<> Converse(Channel& channel, ConnectionSupervisor::Attempt& attempt);
  Task<> ReadAll(Channel& channel, ConnectionSupervisor::Attempt& attempt);
  Task<> WriteAll(Channel& channel, std::stop_token stop);
  void Changed(const ConnectionSupervisor::Status& status);
  void WakeWriter();

  const Json target_;
  const Listener listener_;
  Loop loop_;
  ConnectionSupervisor supervisor_;
  AsyncEvent outgoing_;

  std::mutex mutex_;
  std::condition_variable changed_;
  ClientProtocol protocol_;
  std::map<uint64_t, Receiver> receivers_;
  Json hello_;
  absl::Status ended_;
  bool finished_ = false;
};

}  // namespace millrace

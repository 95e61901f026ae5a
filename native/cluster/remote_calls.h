#pragma once

#include <functional>
#include <string>
#include <utility>

#include "native/cluster/cluster_settings.h"
#include "native/cluster/nats_link.h"

namespace millrace {

// Calls from one of a cluster's servers to another, through NATS. An answer may be of any size and
// take any time, for as long as its server shows that it is still at work.
class RemoteCalls {
 public:
  // What it throws, the caller throws.
  using Answerer = std::function<Task<std::string>(std::string request)>;

  // The first two must outlive this.
  RemoteCalls(const ClusterSettings& settings, const NatsLink& link,
              boost::asio::any_io_executor executor, Answerer answerer);

  // Answers the calls to `server`, for as long as `connection` lasts.
  NatsConnection::Subscription Serve(NatsConnection& connection, std::string_view server);

  // Throws ConnectFailed if that server is gone or silent.
  Task<std::string> Call(std::string server, std::string request) const;

 private:
  Task<> Answer(std::string request, std::string inbox);

  const ClusterSettings& settings_;
  const NatsLink& link_;
  Answerer answerer_;
  TaskGroup answering_;
};

}  // namespace millrace

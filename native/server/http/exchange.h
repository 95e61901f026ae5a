// HTTP and WebSockets as the routes see them. This header keeps Beast out of its users. All of it
// belongs to the front loop.

#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "native/base/task.h"
#include "native/server/config.h"
#include "native/server/push.h"

namespace millrace {

// For /metrics.
struct Traffic {
  uint64_t connections = 0;
  uint64_t turned_away = 0;
  uint64_t requests = 0;
  uint64_t refusals = 0;
  uint64_t slow_clients = 0;
};

// A client on a WebSocket, with a bounded queue of what it has yet to be sent.
class Peer {
 public:
  enum class Closure : uint16_t { kGoingAway = 1001, kTooBig = 1009, kTryLater = 1013 };

  virtual ~Peer() = default;

  // Completes the handshake. What is sent before that waits for it.
  virtual Task<> Accept() = 0;

  // A view that lasts until the next call, or nothing once it has gone. It first waits for the
  // queue to be within its bound, so a client that asks without listening is slowed.
  virtual Task<std::optional<std::string_view>> Read() = 0;

  // One message of both parts. It never waits: a client that is too slow is told so and dropped.
  // Returns false once it is closing.
  virtual bool Send(std::string head, Push rest, bool binary) = 0;

  // After what is queued.
  virtual void Close(Closure code, std::string_view reason) = 0;
  virtual void DropAsTooSlow() = 0;
};

struct Response {
  int status = 200;
  std::string_view type = "application/json";
  std::string body;
  std::vector<std::pair<std::string_view, std::string>> headers;
  bool closes = false;
  std::shared_ptr<void> held;  // Until it has been sent.
};

// One request, whose head has been read.
class HttpExchange {
 public:
  virtual ~HttpExchange() = default;

  virtual std::string_view method() const = 0;

  // A path and a query. If it came as a whole address, the rest of that is now the Host.
  virtual std::string_view target() const = 0;

  // Repeats are joined with commas.
  virtual std::optional<std::string> header(std::string_view name) const = 0;

  virtual std::string local_address() const = 0;
  virtual bool wants_websocket() const = 0;

  // The next part of the body, which lasts until the next call. It is empty at the end, and
  // throws past the limit.
  virtual Task<std::string_view> ReadBody() = 0;

  // It stops if the client closes the connection. The whole body must have been read.
  virtual std::stop_token WatchForClose() = 0;

  // Takes the connection over. `protocol` is the subprotocol to agree to, or empty.
  virtual std::shared_ptr<Peer> Upgrade(std::string protocol) = 0;
};

// It gives no response if it has upgraded the connection.
using Handler = std::function<Task<std::optional<Response>>(HttpExchange&)>;

struct ListenerContext {
  const Config& config;
  Traffic& traffic;

  // Ends connections, once they have answered what they have read.
  std::stop_token stop;
};

// Serves one connection's requests in turn.
Task<> ServeConnection(boost::asio::ip::tcp::socket socket, ListenerContext listener,
                       Handler handler);

// {error: {code, message}}, with the status that suits it unless one is given.
Response ErrorResponse(const absl::Status& error, std::optional<int> status = std::nullopt);

}  // namespace millrace

// Connections to feeds. This header keeps Beast and OpenSSL out of their users.

#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/base/json.h"
#include "native/base/task.h"
#include "native/net/endpoint.h"

namespace millrace {

// One open connection, which belongs to one loop. It never retries, and not reading is its
// backpressure. One Read() and one Write() may be under way at a time, and both fail once the
// stop token that it was opened with is stopped, which must be on that loop.
class Channel {
 public:
  enum class Framing : uint8_t { kBytes, kMessages, kEvents };

  virtual ~Channel() = default;

  virtual Framing framing() const = 0;

  // A view that lasts until the next call, or nothing at a clean end. Any other end throws.
  virtual Task<std::optional<std::string_view>> Read() = 0;

  // A WebSocket sends what is UTF-8 as text, and anything else as binary.
  virtual Task<> Write(std::string_view bytes) = 0;

  // A WebSocket's own frames: a ping, and a close that is answered. Others have nothing to send.
  virtual Task<> Ping() { co_return; }
  virtual Task<> SayGoodbye() { co_return; }

  // Of a WebSocket, a count that grows whenever anything arrives.
  virtual uint64_t activity() const { return 0; }
};

using ChannelPtr = std::unique_ptr<Channel>;

struct ChannelOptions {
  std::stop_token stop;
  std::function<void()> pinged;  // By a WebSocket's peer, during a Read().
};

// Opens `target`, which is from CheckTarget() and of the kind "tcp" or "websocket", for `use`. When
// that ends or is stopped, a WebSocket has a moment to say goodbye before its socket is closed.
Task<> UseChannel(Json target, ChannelOptions options, std::function<Task<>(Channel&)> use);

// The target as a message may show it.
std::string ShownTarget(const Json& target);

// Throws a Failure that names the address.
boost::asio::ip::tcp::acceptor ListenOn(boost::asio::io_context& context, const Endpoint& endpoint);
Endpoint BoundTo(const boost::asio::ip::tcp::acceptor& acceptor, std::string_view scheme);

// The next connection, to be used on `home`, or nothing once the acceptor is closed.
Task<std::optional<boost::asio::ip::tcp::socket>> AcceptNext(
    boost::asio::ip::tcp::acceptor& acceptor, boost::asio::any_io_executor home);

ChannelPtr OverSocket(boost::asio::ip::tcp::socket socket, const std::stop_token& stop);

Task<ChannelPtr> OpenWebSocket(Json target, ChannelOptions options);

}  // namespace millrace

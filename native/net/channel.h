// Connections to feeds. This header keeps Beast and OpenSSL out of their users.

#pragma once

#include <boost/asio/ip/tcp.hpp>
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
};

using ChannelPtr = std::unique_ptr<Channel>;

struct ChannelOptions {
  std::stop_token stop;
  std::optional<std::string> last_event_id;
};

// `target` is from CheckTarget(), and of the kind "tcp", "websocket" or "http". For a WebSocket
// it may have `headers` too.
Task<ChannelPtr> OpenChannel(Json target, ChannelOptions options);

// The target as a message may show it.
std::string ShownTarget(const Json& target);

// Throws a Failure that names the address.
boost::asio::ip::tcp::acceptor ListenOn(boost::asio::io_context& context, const Endpoint& endpoint);
Endpoint BoundTo(const boost::asio::ip::tcp::acceptor& acceptor, std::string_view scheme);

// The next connection, to be used on `home`, or nothing once the acceptor is closed.
Task<std::optional<boost::asio::ip::tcp::socket>> AcceptNext(
    boost::asio::ip::tcp::acceptor& acceptor, boost::asio::any_io_executor home);

ChannelPtr OverSocket(boost::asio::ip::tcp::socket socket, const std::stop_token& stop);

// The kinds of Channel.
Task<ChannelPtr> OpenWebSocket(Json target, ChannelOptions options);
Task<ChannelPtr> OpenHttp(Json target, ChannelOptions options);

}  // namespace millrace

#pragma once

#include <boost/asio/append.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/role.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/fields.hpp>
#include <boost/beast/http/message.hpp>
#include <functional>
#include <optional>
#include <stop_token>
#include <utility>

#include "core/base/json.h"
#include "native/base/task.h"
#include "native/net/url.h"

namespace millrace {

// A client's socket, with or without TLS. One type for both halves what Beast must instantiate.
class ClientSocket {
 public:
  using Socket = boost::asio::ip::tcp::socket;
  using executor_type = Socket::executor_type;

  // The socket is closed when `stop` is stopped.
  ClientSocket(Socket socket, const std::stop_token& stop)
      : socket_(std::move(socket)), stop_(stop), closer_(stop, [this] { Close(); }) {}

  // `target` is from CheckTarget(), and says how the peer is watched.
  Task<> Connect(Endpoint endpoint, const Json& target);

  // If the address asks for TLS, also goes through any proxy and starts that.
  Task<> Connect(Url url, const Json& target);

  // Shakes hands, and verifies that the certificate is that of `host`.
  Task<> StartTls(std::string host);

  Task<> Send(const boost::beast::http::request<boost::beast::http::empty_body>& request);

  void Close();

  // Those below are what Asio and Beast ask of a stream.
  executor_type get_executor() { return socket_.get_executor(); }

  template <typename Buffers, typename Token>
  auto async_read_some(const Buffers& buffers, Token&& token) {
    return Transfer(std::forward<Token>(token), [buffers](auto& stream, auto handler) {
      stream.async_read_some(buffers, std::move(handler));
    });
  }

  template <typename Buffers, typename Token>
  auto async_write_some(const Buffers& buffers, Token&& token) {
    return Transfer(std::forward<Token>(token), [buffers](auto& stream, auto handler) {
      stream.async_write_some(buffers, std::move(handler));
    });
  }

  friend void beast_close_socket(ClientSocket& wire) { wire.Close(); }

  // Both sides have said that they are done, so there is nothing to wait for.
  template <typename Handler>
  friend void async_teardown(boost::beast::role_type /*role*/, ClientSocket& wire,
                             Handler&& handler) {
    wire.Close();
    boost::asio::post(wire.get_executor(), boost::asio::append(std::forward<Handler>(handler),
                                                               boost::system::error_code()));
  }

 private:
  Task<> Tunnel(Url proxy, Endpoint endpoint);

  template <typename Token, typename Start>
  auto Transfer(Token&& token, const Start& start) {
    return boost::asio::async_initiate<Token, void(boost::system::error_code, size_t)>(
        [this, start](auto handler) {
          tls_ ? start(*tls_, std::move(handler)) : start(socket_, std::move(handler));
        },
        token);
  }

  Socket socket_;
  std::optional<boost::asio::ssl::stream<Socket&>> tls_;
  std::stop_token stop_;
  std::stop_callback<std::function<void()>> closer_;
};

// The User-Agent, the address's credentials, and then `given`, an object that may replace them.
void SetRequestHeaders(const Url& url, const Json& given, boost::beast::http::fields& headers);

// Moves `url` to `location`, and leaves `target` only what may go there, or throws.
void FollowRedirect(std::string_view location, int count, Url& url, Json& target);

}  // namespace millrace

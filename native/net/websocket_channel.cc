#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/base/padded_buffer.h"
#include "core/base/simd/byte_kernels.h"
#include "core/protocol/route.h"
#include "native/net/channel.h"
#include "native/net/client_socket.h"
#include "native/net/supervisor.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
namespace websocket = boost::beast::websocket;

class WebSocketChannel final : public Channel {
 public:
  WebSocketChannel(ClientSocket::Socket socket, const ChannelOptions& options)
      : stream_(std::move(socket), options.stop) {
    stream_.read_message_max(kMaxFrameBytes + sizeof(uint32_t));
    stream_.auto_fragment(false);
    stream_.control_callback([this, pinged = options.pinged](websocket::frame_type frame, auto) {
      ++activity_;
      if (frame == websocket::frame_type::ping && pinged) pinged();
    });
  }

  // Gives the address to which it is redirected, or nothing once it is open.
  Task<std::optional<std::string>> Open(const Url& url, const Json& target) {
    co_await stream_.next_layer().Connect(url, target);
    stream_.set_option(
        websocket::stream_base::decorator([url, target](websocket::request_type& request) {
          SetRequestHeaders(url, target["headers"], request);
          const auto append = [](std::string* out, const Json& name) { *out += name.text(); };
          if (const std::vector<Json>& protocols = target["protocols"].items(); !protocols.empty())
            request.set("Sec-WebSocket-Protocol", absl::StrJoin(protocols, ", ", append));
        }));
    websocket::response_type response;
    const auto [error] = co_await stream_.async_handshake(response, url.authority, url.target,
                                                          asio::as_tuple(asio::use_awaitable));
    if (!error) co_return std::nullopt;
    if (error != websocket::error::upgrade_declined)
      throw Failure(ConnectFailed("the WebSocket did not open: ", error.message()));
    const auto status = static_cast<int>(response.result_int());
    if (IsRedirect(status) && !response["Location"].empty())
      co_return std::string(response["Location"]);
    throw Failure(HttpFailure(status, response["Retry-After"]));
  }

  Framing framing() const override { return Framing::kMessages; }

  Task<std::optional<std::string_view>> Read() override {
    message_.clear();
    if (message_.capacity() > kPauseBacklogBytes) message_.shrink_to_fit();
    do {
      const auto [error, ignored] = co_await stream_.async_read_some(
          message_, /*limit=*/0, asio::as_tuple(asio::use_awaitable));
      ++activity_;
      if (!error) continue;
      if (error != websocket::error::closed)
        throw Failure(ConnectFailed("the connection was lost: ", error.message()));
      const websocket::close_reason& closure = stream_.reason();
      Must(ClosureStatus(closure ? closure.code : static_cast<int>(websocket::no_status),
                         closure.reason.c_str()));
      co_return std::nullopt;
    } while (!stream_.is_message_done());
    co_return std::string_view(static_cast<const char*>(message_.data().data()), message_.size());
  }

  uint64_t activity() const override { return activity_; }

  Task<> Ping() override { co_await stream_.async_ping({}, asio::use_awaitable); }

  Task<> SayGoodbye() override {
    if (stream_.is_open()) co_await stream_.async_close(websocket::normal, asio::use_awaitable);
  }

  Task<> Write(std::string_view bytes) override {
    stream_.text(IsUtf8(PaddedBuffer(bytes).view()));
    co_await stream_.async_write(asio::buffer(bytes), asio::use_awaitable);
  }

 private:
  websocket::stream<ClientSocket, /*deflateSupported=*/false> stream_;
  boost::beast::flat_buffer message_;
  uint64_t activity_ = 0;
};

}  // namespace

Task<ChannelPtr> OpenWebSocket(Json target, ChannelOptions options) {
  Url url = Must(Url::Parse(target["url"].text()));
  for (int redirects = 1;; ++redirects) {
    auto channel = std::make_unique<WebSocketChannel>(
        ClientSocket::Socket(co_await asio::this_coro::executor), options);
    const std::optional<std::string> location = co_await channel->Open(url, target);
    if (!location) co_return channel;
    FollowRedirect(*location, redirects, url, target);
  }
}

}  // namespace millrace

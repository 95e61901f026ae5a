#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/base/padded_buffer.h"
#include "core/base/simd/byte_kernels.h"
#include "native/net/channel.h"
#include "native/net/client_socket.h"
#include "native/net/supervisor.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
namespace websocket = boost::beast::websocket;

class WebSocketChannel final : public Channel {
 public:
  WebSocketChannel(ClientSocket::Socket socket, const std::stop_token& stop)
      : stream_(std::move(socket), stop) {
    stream_.read_message_max(kMaxFrameBytes + sizeof(uint32_t));
    stream_.auto_fragment(false);
  }

  Task<> Open(const Json& target) {
    const Url url = Must(Url::Parse(target["url"].text()));
    co_await stream_.next_layer().Connect(url);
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
    if (error == websocket::error::upgrade_declined)
      throw Failure(HttpFailure(static_cast<int>(response.result_int())));
    if (error) throw Failure(ConnectFailed("the WebSocket did not open: ", error.message()));
  }

  Framing framing() const override { return Framing::kMessages; }

  Task<std::optional<std::string_view>> Read() override {
    message_.clear();
    if (message_.capacity() > kPauseBacklogBytes) message_.shrink_to_fit();
    const auto [error, size] =
        co_await stream_.async_read(message_, asio::as_tuple(asio::use_awaitable));
    if (!error) co_return std::string_view(static_cast<const char*>(message_.data().data()), size);
    if (error != websocket::error::closed)
      throw Failure(ConnectFailed("the connection was lost: ", error.message()));
    const websocket::close_reason& closure = stream_.reason();
    if (closure.code == websocket::close_code::normal) co_return std::nullopt;
    throw Failure(ConnectFailed("it closed with code ", closure.code,
                                closure.reason.empty() ? "" : ": ", closure.reason.c_str()));
  }

  Task<> Write(std::string_view bytes) override {
    stream_.text(IsUtf8(PaddedBuffer(bytes).view()));
    co_await stream_.async_write(asio::buffer(bytes), asio::use_awaitable);
  }

 private:
  websocket::stream<ClientSocket, /*deflateSupported=*/false> stream_;
  boost::beast::flat_buffer message_;
};

}  // namespace

Task<ChannelPtr> OpenWebSocket(Json target, ChannelOptions options) {
  auto channel = std::make_unique<WebSocketChannel>(
      ClientSocket::Socket(co_await asio::this_coro::executor), options.stop);
  co_await channel->Open(target);
  co_return channel;
}

}  // namespace millrace

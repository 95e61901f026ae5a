#include "native/sinks/emitter_connection.h"

#include <array>
#include <boost/asio/write.hpp>
#include <boost/beast/core/stream_traits.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <utility>

namespace millrace {
namespace {

namespace websocket = boost::beast::websocket;
using boost::system::error_code;

// `Stream` is a socket, or a WebSocket over one.
template <typename Stream>
class StreamOutlet final : public EmitterConnection,
                           public std::enable_shared_from_this<StreamOutlet<Stream>> {
 public:
  explicit StreamOutlet(Socket socket) : stream_(std::move(socket)) {}

  Stream& stream() { return stream_; }

  void Start(Callback opened, Callback closed) override {
    closed_ = std::move(closed);
    auto begin = [self = this->shared_from_this(), opened = std::move(opened)](error_code error) {
      if (error) return self->Abort();
      self->Drain();
      opened();
    };
    if constexpr (kIsSocket) {
      begin({});
    } else {
      stream_.async_accept(std::move(begin));
    }
  }

  void Send(std::string_view message, Callback sent) override {
    auto done = [self = this->shared_from_this(), sent = std::move(sent)](
                    error_code error, size_t) { error ? self->Abort() : sent(); };
    if constexpr (kIsSocket) {
      boost::asio::async_write(stream_, boost::asio::buffer(message), std::move(done));
    } else {
      stream_.async_write(boost::asio::buffer(message), std::move(done));
    }
  }

  void Finish(bool clean) override {
    if constexpr (!kIsSocket) {
      if (clean)
        return stream_.async_close(
            websocket::close_code::normal,
            [self = this->shared_from_this()](error_code) { self->Abort(); });
    }
    error_code error;
    if (boost::beast::get_lowest_layer(stream_).shutdown(Socket::shutdown_send, error)) Abort();
  }

  void Abort() override {
    boost::beast::close_socket(boost::beast::get_lowest_layer(stream_));
    if (closed_) std::exchange(closed_, nullptr)();
  }

 private:
  static constexpr bool kIsSocket = std::is_same_v<Stream, Socket>;

  void Drain() {
    stream_.async_read_some(boost::asio::buffer(ignored_),
                            [self = this->shared_from_this()](error_code error, size_t) {
                              error ? self->Abort() : self->Drain();
                            });
  }

  Stream stream_;
  Callback closed_;
  std::array<char, 1024> ignored_{};
};

}  // namespace

std::shared_ptr<EmitterConnection> EmitterConnection::OverTcp(Socket socket) {
  return std::make_shared<StreamOutlet<Socket>>(std::move(socket));
}

std::shared_ptr<EmitterConnection> EmitterConnection::OverWebSocket(Socket socket, bool binary) {
  auto outlet =
      std::make_shared<StreamOutlet<websocket::stream<Socket, /*deflateSupported=*/false>>>(
          std::move(socket));
  outlet->stream().binary(binary);
  outlet->stream().auto_fragment(false);
  return outlet;
}

}  // namespace millrace

#include "native/sinks/emitter_connection.h"

#include <array>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/stream_traits.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <utility>

#include "core/base/web_page.h"

namespace millrace {
namespace {

namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;
using boost::system::error_code;

// `Stream` is a socket, or a WebSocket over one.
template <typename Stream>
class StreamOutlet final : public EmitterConnection,
                           public std::enable_shared_from_this<StreamOutlet<Stream>> {
 public:
  explicit StreamOutlet(Socket socket, std::vector<std::string> origins = {})
      : stream_(std::move(socket)), origins_(std::move(origins)) {}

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
      http::async_read(stream_.next_layer(), received_, request_,
                       [self = this->shared_from_this(), begin](error_code error, size_t) {
                         if (error) return self->Abort();
                         if (self->IsForeign()) return self->Forbid();
                         self->stream_.async_accept(self->request_, begin);
                       });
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

  bool IsForeign() const {
    const auto origin = request_.find(http::field::origin);
    return origin != request_.end() && !MayReadFeed(origin->value(), origins_);
  }

  void Forbid() {
    static constexpr std::string_view kAnswer =
        "HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
    boost::asio::async_write(
        boost::beast::get_lowest_layer(stream_), boost::asio::buffer(kAnswer),
        [self = this->shared_from_this()](error_code, size_t) { self->Abort(); });
  }

  void Drain() {
    stream_.async_read_some(boost::asio::buffer(ignored_), [self = this->shared_from_this()](
                                                               error_code error, size_t size) {
      error || (kIsSocket && self->SpeaksHttp(size)) ? self->Abort() : self->Drain();
    });
  }

  bool SpeaksHttp(size_t size) {
    if (greeting_ == Greeting::kUndecided)
      greeting_ = DetectHttpRequest(first_bytes_.append(ignored_.data(), size));
    return greeting_ == Greeting::kHttp;
  }

  Stream stream_;
  std::vector<std::string> origins_;
  boost::beast::flat_buffer received_;
  http::request<http::empty_body> request_;
  Greeting greeting_ = Greeting::kUndecided;
  std::string first_bytes_;
  Callback closed_;
  std::array<char, 1024> ignored_{};
};

}  // namespace

std::shared_ptr<EmitterConnection> EmitterConnection::OverTcp(Socket socket) {
  return std::make_shared<StreamOutlet<Socket>>(std::move(socket));
}

std::shared_ptr<EmitterConnection> EmitterConnection::OverWebSocket(
    Socket socket, bool binary, std::vector<std::string> origins) {
  auto outlet =
      std::make_shared<StreamOutlet<websocket::stream<Socket, /*deflateSupported=*/false>>>(
          std::move(socket), std::move(origins));
  outlet->stream().binary(binary);
  outlet->stream().auto_fragment(false);
  return outlet;
}

}  // namespace millrace

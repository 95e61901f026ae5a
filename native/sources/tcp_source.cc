#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "native/net/dialer.h"
#include "native/sources/byte_source.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

class TcpSource final : public ByteSource {
 public:
  absl::Status Connect(const Endpoint& endpoint) {
    absl::Status outcome;
    asio::co_spawn(context_, Open(endpoint),
                   [&](const std::exception_ptr& thrown) { outcome = StatusOf(thrown); });
    context_.run();
    return outcome;
  }

  absl::StatusOr<size_t> Read(std::span<char> room) override {
    boost::system::error_code error;
    const size_t count = socket_.read_some(asio::buffer(room.data(), room.size()), error);
    if (error && error != asio::error::eof)
      return ConnectFailed("the connection was lost: ", error.message());
    return count;
  }

  bool Ready(std::chrono::milliseconds patience) override {
    return Readable(socket_.native_handle(), patience);
  }

 private:
  Task<> Open(Endpoint endpoint) {
    socket_ = co_await Dial(std::move(endpoint), {});
    KeepAlive(socket_);
  }

  asio::io_context context_;
  tcp::socket socket_{context_};
};

}  // namespace

absl::StatusOr<std::unique_ptr<ByteSource>> ConnectTcp(const Endpoint& endpoint) {
  auto source = std::make_unique<TcpSource>();
  MR_RETURN_IF_ERROR(source->Connect(endpoint));
  return source;
}

}  // namespace millrace

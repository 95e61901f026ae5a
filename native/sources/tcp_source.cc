#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "native/sources/byte_source.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

class TcpSource final : public ByteSource {
 public:
  absl::Status Connect(const std::string& host, const std::string& port) {
    boost::system::error_code error;
    const tcp::resolver::results_type endpoints =
        tcp::resolver(context_).resolve(host, port, error);
    if (!error) asio::connect(socket_, endpoints, error);
    if (!error) error = socket_.set_option(asio::socket_base::keep_alive(true), error);
    return error ? ConnectFailed("cannot connect: ", error.message()) : absl::OkStatus();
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
  asio::io_context context_;
  tcp::socket socket_{context_};
};

}  // namespace

absl::StatusOr<std::unique_ptr<ByteSource>> ConnectTcp(const Endpoint& endpoint) {
  auto source = std::make_unique<TcpSource>();
  MR_RETURN_IF_ERROR(source->Connect(endpoint.host, endpoint.port));
  return source;
}

}  // namespace millrace

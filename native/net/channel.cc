#include "native/net/channel.h"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <utility>

#include "core/base/limits.h"
#include "native/net/client_socket.h"
#include "native/net/dialer.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

// How long a WebSocket's peer has to answer its close.
constexpr double kGoodbyeMs = 500;

class TcpChannel final : public Channel {
 public:
  TcpChannel(tcp::socket socket, const std::stop_token& stop) : wire_(std::move(socket), stop) {}

  ClientSocket& wire() { return wire_; }
  Framing framing() const override { return Framing::kBytes; }

  Task<std::optional<std::string_view>> Read() override {
    const auto [error, count] = co_await wire_.async_read_some(
        asio::buffer(room_.get(), kDecodeBytes), asio::as_tuple(asio::use_awaitable));
    if (error == asio::error::eof) co_return std::nullopt;
    if (error) throw Failure(ConnectFailed("the connection was lost: ", error.message()));
    co_return std::string_view(room_.get(), count);
  }

  Task<> Write(std::string_view bytes) override {
    co_await asio::async_write(wire_, asio::buffer(bytes), asio::use_awaitable);
  }

 private:
  ClientSocket wire_;
  std::unique_ptr<char[]> room_ = std::make_unique_for_overwrite<char[]>(kDecodeBytes);
};

Endpoint TcpEndpointOf(const Json& target) {
  return {"tcp", target["host"].text(), absl::StrCat(target["port"].count())};
}

Task<ChannelPtr> OpenChannel(Json target, ChannelOptions options) {
  if (target["kind"].text() == "websocket") co_return co_await OpenWebSocket(target, options);
  auto channel =
      std::make_unique<TcpChannel>(tcp::socket(co_await asio::this_coro::executor), options.stop);
  co_await channel->wire().Connect(TcpEndpointOf(target), target);
  co_return channel;
}

Task<> SayGoodbyeAndClose(Channel& channel, std::stop_source wire) {
  (co_await Settled(channel.SayGoodbye())).IgnoreError();
  wire.request_stop();
}

Task<> HangUpWhenDone(Channel& channel, std::stop_token done, std::stop_source wire) {
  co_await Elapse(kInfinity, std::move(done));
  TaskGroup goodbye(co_await asio::this_coro::executor);
  goodbye.Start(SayGoodbyeAndClose(channel, wire));
  co_await Elapse(kGoodbyeMs, wire.get_token());
  wire.request_stop();
  Must(co_await goodbye.Join());
}

}  // namespace

Task<> UseChannel(Json target, ChannelOptions options, std::function<Task<>(Channel&)> use) {
  const std::stop_source wire;
  const std::stop_source done;
  ChannelPtr channel;
  const std::stop_callback relay(options.stop,
                                 [&] { (channel != nullptr ? done : wire).request_stop(); });
  channel = co_await OpenChannel(std::move(target), {wire.get_token(), std::move(options.pinged)});
  TaskGroup closing(co_await asio::this_coro::executor);
  closing.Start(HangUpWhenDone(*channel, done.get_token(), wire));
  const absl::Status outcome = co_await Settled(use(*channel));
  done.request_stop();
  Must(co_await closing.Join());
  Must(outcome);
}

std::string ShownTarget(const Json& target) {
  if (target["kind"].text() == "tcp") return TcpEndpointOf(target).ToString();
  const absl::StatusOr<Url> url = Url::Parse(target["url"].text());
  return url.ok() ? url->Shown() : "the address";
}

tcp::acceptor ListenOn(asio::io_context& context, const Endpoint& endpoint) {
  try {
    return {context,
            tcp::resolver(context).resolve(endpoint.host, endpoint.port).begin()->endpoint()};
  } catch (const boost::system::system_error& error) {
    throw Failure(
        ConnectFailed("cannot listen on ", endpoint.ToString(), ": ", error.code().message()));
  }
}

Endpoint BoundTo(const tcp::acceptor& acceptor, std::string_view scheme) {
  const tcp::endpoint bound = acceptor.local_endpoint();
  return {std::string(scheme), bound.address().to_string(), absl::StrCat(bound.port())};
}

Task<std::optional<tcp::socket>> AcceptNext(tcp::acceptor& acceptor, asio::any_io_executor home) {
  while (acceptor.is_open()) {
    auto [error, socket] =
        co_await acceptor.async_accept(home, asio::as_tuple(asio::use_awaitable));
    if (!error) KeepAlive(socket);
    if (!error) error = socket.set_option(tcp::no_delay(true), error);
    if (!error && acceptor.is_open()) co_return std::move(socket);
    // Most likely the process is out of descriptors, and trying at once would only spin.
    if (acceptor.is_open()) co_await Sleep(kFollowMs);
  }
  co_return std::nullopt;
}

ChannelPtr OverSocket(tcp::socket socket, const std::stop_token& stop) {
  return std::make_unique<TcpChannel>(std::move(socket), stop);
}

}  // namespace millrace

#include "native/server/http/websocket_peer.h"

#include <array>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <chrono>
#include <deque>

namespace millrace {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace websocket = beast::websocket;
using Upgrading = beast::http::request<beast::http::empty_body>;

class WebSocketPeer final : public Peer, public std::enable_shared_from_this<WebSocketPeer> {
 public:
  WebSocketPeer(asio::ip::tcp::socket socket, Upgrading request, const std::string& protocol,
                const ListenerContext& listener)
      : stream_(std::move(socket)),
        request_(std::move(request)),
        listener_(listener),
        silence_(static_cast<int64_t>(listener.config.silence_ms)),
        deadline_(stream_.get_executor()) {
    // Past its own limit Beast hangs up at once, and the client may never learn why.
    stream_.read_message_max(UINT64_MAX);
    stream_.auto_fragment(false);
    stream_.set_option(
        websocket::stream_base::timeout{silence_, silence_, /*keep_alive_pings=*/true});
    stream_.set_option(
        websocket::stream_base::decorator([protocol](websocket::response_type& response) {
          response.set(beast::http::field::server, "millrace");
          if (!protocol.empty()) response.set(beast::http::field::sec_websocket_protocol, protocol);
        }));
  }

  Task<> Accept() override {
    co_await stream_.async_accept(request_, asio::use_awaitable);
    writing_ = false;
    WriteNext();
  }

  Task<std::optional<std::string_view>> Read() override {
    while (!closure_ && !gone_ && queued_bytes_ > listener_.config.send_queue_bytes)
      co_await drained_.Wait();
    received_.clear();
    if (received_.capacity() > kDecodeBytes) received_.shrink_to_fit();
    while (!gone_) {
      const auto [error, size] = co_await stream_.async_read_some(
          received_, kDecodeBytes, asio::as_tuple(asio::use_awaitable));
      if (error) Abort();
      if (received_.size() > kMaxRequestBytes)
        Close(Closure::kTooBig, "LIMIT_EXCEEDED: a message is larger than the limit of 4 MiB");
      if (closure_) received_.clear();
      if (!error && !closure_ && stream_.is_message_done())
        co_return std::string_view(static_cast<const char*>(received_.data().data()),
                                   received_.size());
    }
    co_return std::nullopt;
  }

  bool Send(std::string head, Push rest, bool binary) override {
    if (closure_ || gone_) return false;
    const double now = SteadyClockMs();
    const uint64_t bound = listener_.config.send_queue_bytes;
    if (queued_bytes_ <= bound) within_bound_at_ = now;
    if (now - within_bound_at_ > kSendQueueGraceMs ||
        queued_bytes_ > kSendQueueBursts * std::max<uint64_t>(bound, kRowGroupBytes)) {
      DropAsTooSlow();
      return false;
    }
    queued_bytes_ += queue_.emplace_back(std::move(head), std::move(rest), binary).size();
    WriteNext();
    return true;
  }

  void Close(Closure code, std::string_view reason) override {
    if (closure_ || gone_) return;
    closure_.emplace(static_cast<websocket::close_code>(code), reason);
    deadline_.expires_after(silence_);
    deadline_.async_wait([self = shared_from_this()](beast::error_code) { self->Abort(); });
    drained_.Notify();
    WriteNext();
  }

  void DropAsTooSlow() override {
    if (closure_ || gone_) return;
    ++listener_.traffic.slow_clients;
    queue_.clear();
    Close(Closure::kTryLater, "LIMIT_EXCEEDED: this client is too slow for its send queue");
  }

 private:
  struct Message {
    size_t size() const { return sizeof(*this) + head.size() + rest->size(); }

    std::string head;
    Push rest;
    bool binary = false;
  };

  void WriteNext() {
    if (writing_ || gone_ || (queue_.empty() && !closure_)) return;
    writing_ = true;
    if (queue_.empty())
      return stream_.async_close(*closure_,
                                 [self = shared_from_this()](beast::error_code) { self->Abort(); });
    sending_ = std::move(queue_.front());
    queue_.pop_front();
    stream_.binary(sending_.binary);
    stream_.async_write(
        std::array{asio::buffer(std::as_const(sending_.head)), asio::buffer(*sending_.rest)},
        [self = shared_from_this()](beast::error_code error, size_t) {
          error ? self->Abort() : self->Sent();
        });
  }

  void Sent() {
    queued_bytes_ -= std::exchange(sending_, {}).size();
    writing_ = false;
    drained_.Notify();
    WriteNext();
  }

  void Abort() {
    gone_ = true;
    queue_.clear();
    deadline_.cancel();
    beast::close_socket(stream_.next_layer());
    drained_.Notify();
  }

  websocket::stream<asio::ip::tcp::socket, /*deflateSupported=*/false> stream_;
  Upgrading request_;
  ListenerContext listener_;
  std::chrono::milliseconds silence_;
  asio::steady_timer deadline_;
  beast::flat_buffer received_;

  std::deque<Message> queue_;
  Message sending_;
  uint64_t queued_bytes_ = 0;  // With the one being sent.
  double within_bound_at_ = 0;
  AsyncEvent drained_;

  bool writing_ = true;  // The handshake is the first write.
  bool gone_ = false;
  std::optional<websocket::close_reason> closure_;
};

}  // namespace

std::shared_ptr<Peer> MakeWebSocketPeer(asio::ip::tcp::socket socket, Upgrading request,
                                        const std::string& protocol,
                                        const ListenerContext& listener) {
  return std::make_shared<WebSocketPeer>(std::move(socket), std::move(request), protocol, listener);
}

}  // namespace millrace

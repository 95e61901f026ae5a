#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <vector>

#include "absl/strings/match.h"
#include "core/base/limits.h"
#include "native/base/unpacker.h"
#include "native/net/channel.h"
#include "native/net/client_socket.h"
#include "native/net/supervisor.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;

constexpr int kMaxRedirects = 10;

// A response's body, decompressed if it starts as gzip does.
class HttpChannel final : public Channel {
 public:
  HttpChannel(ClientSocket::Socket socket, const std::stop_token& stop)
      : wire_(std::move(socket), stop) {
    parser_.body_limit(UINT64_MAX);
    parser_.header_limit(4 * kMaxHeaderBytes);
    received_.reserve(kDecodeBytes);
  }

  Task<> Request(const Url& url, const Json& headers) {
    co_await wire_.Connect(url);
    http::request<http::empty_body> request(http::verb::get, url.target, /*version=*/11);
    request.set(http::field::host, url.authority);
    SetRequestHeaders(url, headers, request);
    co_await http::async_write(wire_, request, asio::use_awaitable);
    co_await http::async_read_header(wire_, received_, parser_, asio::use_awaitable);
  }

  int status() const { return static_cast<int>(parser_.get().result_int()); }
  std::string_view header(http::field name) const { return parser_.get()[name]; }

  Framing framing() const override {
    // With no content, a server of events says that it is not to be asked again.
    return parser_.get().result() != http::status::no_content &&
                   absl::StartsWithIgnoreCase(header(http::field::content_type),
                                              "text/event-stream")
               ? Framing::kEvents
               : Framing::kBytes;
  }

  Task<std::optional<std::string_view>> Read() override {
    while (true) {
      if (const std::string_view text = Must(unpacker_.Next()); !text.empty()) co_return text;
      const std::string_view bytes = co_await ReadBody();
      if (bytes.empty()) break;
      unpacker_.Give(bytes);
    }
    const std::string_view last = Must(unpacker_.Finish());
    co_return last.empty() ? std::nullopt : std::optional(last);
  }

  Task<> Write(std::string_view /*bytes*/) override {
    throw Failure(Unsupported("an HTTP feed takes no messages"));
  }

 private:
  // Empty at the end.
  Task<std::string_view> ReadBody() {
    http::buffer_body::value_type& room = parser_.get().body();
    room.data = body_.data();
    room.size = body_.size();
    while (room.size == body_.size() && !parser_.is_done()) {
      const auto [error, ignored] = co_await http::async_read_some(
          wire_, received_, parser_, asio::as_tuple(asio::use_awaitable));
      if (error && error != http::error::need_buffer)
        throw Failure(ConnectFailed("the connection was lost: ", error.message()));
    }
    co_return std::string_view(body_.data(), body_.size() - room.size);
  }

  ClientSocket wire_;
  boost::beast::flat_buffer received_;
  http::response_parser<http::buffer_body> parser_;
  std::vector<char> body_ = std::vector<char>(kDecodeBytes);
  Unpacker unpacker_;
};

}  // namespace

Task<ChannelPtr> OpenHttp(Json target, ChannelOptions options) {
  Url url = Must(Url::Parse(target["url"].text()));
  Json headers = target["headers"];
  if (options.last_event_id) headers.Set("Last-Event-ID", *options.last_event_id);
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    auto channel = std::make_unique<HttpChannel>(
        ClientSocket::Socket(co_await asio::this_coro::executor), options.stop);
    co_await channel->Request(url, headers);
    if (channel->status() / 100 == 2) co_return channel;
    const std::string_view location = channel->header(http::field::location);
    if (channel->status() / 100 != 3 || location.empty())
      throw Failure(HttpFailure(channel->status()));

    const Url next = Must(url.Follow(location));
    if (next.endpoint.scheme != "https" && next.endpoint.scheme != url.endpoint.scheme)
      throw Failure(ConnectRefused("it redirects to an address that is not https"));
    // The caller's headers may hold a secret, which is for the host that it named.
    if (next.endpoint.ToString() != url.endpoint.ToString()) headers = Json::Object();
    url = next;
  }
  throw Failure(ConnectRefused("it redirects more than 10 times"));
}

}  // namespace millrace

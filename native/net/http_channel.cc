#include "native/net/http_channel.h"

#include <algorithm>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/ssl/error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/read.hpp>
#include <deque>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "core/protocol/route.h"
#include "native/base/unpacker.h"
#include "native/net/client_socket.h"
#include "native/net/supervisor.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;

constexpr size_t kMaxContentCodings = 4;

class HttpAnswer final : public HttpChannel {
 public:
  HttpAnswer(ClientSocket::Socket socket, const std::stop_token& stop)
      : wire_(std::move(socket), stop) {
    received_.reserve(kDecodeBytes);
  }

  // With a `body`, it is a POST.
  Task<> Request(const Url& url, const Json& target, const Json& added,
                 std::optional<std::string_view> body = {}) {
    co_await wire_.Connect(url, target);
    http::request<http::empty_body> request(body ? http::verb::post : http::verb::get, url.target,
                                            /*version=*/11);
    request.set(http::field::host, url.authority);
    request.set(http::field::accept_encoding, "identity");
    SetRequestHeaders(url, target["headers"], request);
    for (size_t i = 0; i < added.keys().size(); ++i)
      request.set(added.keys()[i], added.items()[i].text());
    if (body) request.content_length(body->size());
    co_await wire_.Send(request);
    if (body) co_await asio::async_write(wire_, asio::buffer(*body), asio::use_awaitable);
    // An answer such as 103 Early Hints comes before the real one.
    do {
      parser_.emplace();
      parser_->body_limit(UINT64_MAX);
      parser_->header_limit(4 * kMaxHeaderBytes);
      co_await http::async_read_header(wire_, received_, *parser_, asio::use_awaitable);
    } while (status() / 100 == 1);
    for (const auto& field : parser_->get()) {
      headers_.Set(absl::AsciiStrToLower(std::string_view(field.name_string())),
                   std::string_view(field.value()));
    }
  }

  void UndoContentCodings() {
    const std::string codings = absl::AsciiStrToLower(headers_["content-encoding"].text());
    for (const std::string_view coding :
         absl::StrSplit(codings, absl::ByAnyChar(", "), absl::SkipEmpty())) {
      if (coding == "identity") continue;
      if ((coding != "gzip" && coding != "x-gzip" && coding != "deflate" && coding != "zstd") ||
          layers_.size() == kMaxContentCodings)
        throw Failure(Unsupported("its Content-Encoding ", Quoted(codings), " cannot be read"));
      layers_.emplace_back().ExpectCompressed(coding == "zstd" ? Codec::kZstd : Codec::kGzip);
    }
  }

  int status() const override { return static_cast<int>(parser_->get().result_int()); }
  const Json& headers() const override { return headers_; }
  Framing framing() const override { return Framing::kBytes; }
  void DetectCompression() override { layers_.emplace_back(); }
  bool is_compressed() const override { return std::ranges::any_of(layers_, &Unpacker::inflates); }
  bool has_unverified_end() const override { return has_unverified_end_; }

  Task<std::optional<std::string_view>> Read() override {
    while (true) {
      if (const std::string_view text = Unpacked(layers_.size()); !text.empty()) co_return text;
      packed_ = co_await ReadBody();
      if (packed_.empty()) break;
    }
    std::string_view last;
    for (Unpacker& layer : layers_) last = Must(layer.Finish());
    co_return last.empty() ? std::nullopt : std::optional(last);
  }

  Task<> Write(std::string_view /*bytes*/) override {
    throw Failure(Unsupported("an HTTP feed takes no messages"));
  }

 private:
  // What comes out of the first `depth` layers. Empty if they need more of the body.
  std::string_view Unpacked(size_t depth) {
    if (depth == 0) return std::exchange(packed_, {});
    Unpacker& layer = layers_[depth - 1];
    while (true) {
      if (const std::string_view text = Must(layer.Next()); !text.empty()) return text;
      const std::string_view part = Unpacked(depth - 1);
      if (part.empty()) return part;
      layer.Give(part);
    }
  }

  // Empty at the end.
  Task<std::string_view> ReadBody() {
    http::buffer_body::value_type& room = parser_->get().body();
    room.data = body_.data();
    room.size = body_.size();
    while (room.size == body_.size() && !parser_->is_done() && !has_unverified_end_) {
      const auto [error, ignored] = co_await http::async_read_some(
          wire_, received_, *parser_, asio::as_tuple(asio::use_awaitable));
      has_unverified_end_ = error == asio::ssl::error::stream_truncated && parser_->need_eof();
      if (error && error != http::error::need_buffer && !has_unverified_end_)
        throw Failure(ConnectFailed("the connection was lost: ", error.message()));
    }
    co_return std::string_view(body_.data(), body_.size() - room.size);
  }

  ClientSocket wire_;
  boost::beast::flat_buffer received_;
  std::optional<http::response_parser<http::buffer_body>> parser_;
  Json headers_ = Json::Object();
  std::vector<char> body_ = std::vector<char>(kDecodeBytes);
  std::string_view packed_;      // Of `body_`, what no layer has had.
  std::deque<Unpacker> layers_;  // Outermost first.
  bool has_unverified_end_ = false;
};

}  // namespace

Task<std::unique_ptr<HttpChannel>> OpenHttp(Json target, Json added, ChannelOptions options) {
  Url url = Must(Url::Parse(target["url"].text()));
  for (int redirects = 1;; ++redirects) {
    auto answer = std::make_unique<HttpAnswer>(
        ClientSocket::Socket(co_await asio::this_coro::executor), options.stop);
    co_await answer->Request(url, target, added);
    const std::string& location = answer->headers()["location"].text();
    if (answer->status() / 100 == 2) answer->UndoContentCodings();
    if (!IsRedirect(answer->status()) || location.empty()) co_return answer;
    FollowRedirect(location, redirects, url, target);
  }
}

Task<> PostJson(Json target, Json added, std::string body, std::stop_token stop) {
  added.Set("content-type", "application/json");
  HttpAnswer answer(ClientSocket::Socket(co_await asio::this_coro::executor), stop);
  co_await answer.Request(Must(Url::Parse(target["url"].text())), target, added, body);
  if (answer.status() / 100 != 2)
    throw Failure(HttpFailure(answer.status(), answer.headers()["retry-after"].text()));
}

}  // namespace millrace

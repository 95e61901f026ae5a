#include <array>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/stream_traits.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/serializer.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/beast/websocket/rfc6455.hpp>
#include <chrono>
#include <ctime>

#include "absl/strings/match.h"
#include "native/server/http/websocket_peer.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;

constexpr auto kAsResult = asio::as_tuple(asio::use_awaitable);

// How long a refused request's body is read on, since closing with bytes unread would reset the
// connection and lose the answer.
constexpr double kLingerMs = 2000;

// A body may fall silent for a while, but must come at this rate on the whole.
constexpr double kSlowestBytesPerMs = 1;

std::string HttpDate() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT",
                                     gmtime_r(&now, &parts))};
}

class HttpConnection final : public HttpExchange,
                             public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(asio::ip::tcp::socket socket, ListenerContext listener)
      : socket_(std::move(socket)),
        listener_(std::move(listener)),
        deadline_(socket_.get_executor()) {}

  Task<> Serve(const Handler& handler) {
    const std::stop_callback stop(listener_.stop, [this] {
      if (reading_) beast::close_socket(socket_);
    });
    for (bool more = true; more && !listener_.stop.stop_requested();) {
      parser_.emplace();
      parser_->header_limit(kMaxHeaderBytes);
      parser_->body_limit(UINT64_MAX);
      body_bytes_.reset();
      BeginReading(listener_.config.silence_ms);
      const auto [error, size] =
          co_await http::async_read_header(socket_, received_, *parser_, kAsResult);
      EndReading();
      if (error && (error == http::error::end_of_stream || !IsOfHttp(error))) break;

      ++listener_.traffic.requests;
      std::optional<Response> response;
      if (error) {
        response = ErrorResponse(BadInput("the request is malformed: ", error.message()),
                                 error == http::error::header_limit ? 431 : 400);
      } else if (!SettleHost()) {
        response = ErrorResponse(BadInput("the request must have one Host"));
      } else {
        response = co_await handler(*this);
      }
      if (!response) break;
      more = !error && !response->closes && parser_->is_done() && parser_->keep_alive();
      co_await Respond(*std::move(response), more);
      if (!more) co_await Linger();
    }
  }

  void Close() {
    deadline_.cancel();
    beast::close_socket(socket_);
  }

  std::string_view method() const override { return parser_->get().method_string(); }
  std::string_view target() const override { return parser_->get().target(); }

  std::optional<std::string> header(std::string_view name) const override {
    std::optional<std::string> joined;
    for (auto [field, end] = parser_->get().equal_range(name); field != end; ++field)
      joined = (joined ? *joined + "," : "") + std::string(field->value());
    return joined;
  }

  std::string local_address() const override {
    return socket_.local_endpoint().address().to_string();
  }
  bool wants_websocket() const override { return beast::websocket::is_upgrade(parser_->get()); }

  Task<std::string_view> ReadBody() override {
    if (!body_bytes_) co_await BeginBody();
    http::buffer_body::value_type& room = parser_->get().body();
    room.data = body_.data();
    room.size = body_.size();
    while (room.size == body_.size() && !parser_->is_done()) {
      BeginReading(patience_ms_);
      const double start = SteadyClockMs();
      const auto [error, size] =
          co_await http::async_read_some(socket_, received_, *parser_, kAsResult);
      EndReading();
      if (error && error != http::error::need_buffer)
        throw Failure(BadInput("the request's body is malformed or cut short: ", error.message()));
      const double earned = static_cast<double>(size) / kSlowestBytesPerMs;
      patience_ms_ =
          std::min(patience_ms_ + earned - (SteadyClockMs() - start), listener_.config.silence_ms);
    }
    *body_bytes_ += body_.size() - room.size;
    CheckBodySize(*body_bytes_);
    co_return std::string_view(body_.data(), body_.size() - room.size);
  }

  std::stop_token WatchForClose() override {
    const std::stop_source closed;
    socket_.async_wait(asio::socket_base::wait_read, [self = shared_from_this(), closed = closed](
                                                         beast::error_code error) mutable {
      if (error || self->socket_.available(error) == 0) closed.request_stop();
    });
    return closed.get_token();
  }

  std::shared_ptr<Peer> Upgrade(std::string protocol) override {
    return MakeWebSocketPeer(std::move(socket_),
                             http::request<http::empty_body>(parser_->get().base()), protocol,
                             listener_);
  }

 private:
  static bool IsOfHttp(beast::error_code error) {
    return error.category() == make_error_code(http::error::bad_method).category();
  }

  bool is_old() const { return parser_->get().version() < 11; }

  // RFC 9112, section 3.2. A request that names no host has come by no foreign name.
  bool SettleHost() {
    auto& request = parser_->get();
    const size_t hosts = request.count(http::field::host);
    if (hosts > 1 || (hosts == 0 && !is_old())) return false;
    if (hosts == 0) request.set(http::field::host, "localhost");
    const std::string whole(request.target());
    for (const std::string_view scheme : {"http://", "https://"}) {
      if (!absl::StartsWithIgnoreCase(whole, scheme)) continue;
      const size_t path = std::min(whole.find_first_of("/?", scheme.size()), whole.size());
      request.set(http::field::host, whole.substr(scheme.size(), path - scheme.size()));
      request.target((whole[path] == '/' ? "" : "/") + whole.substr(path));
    }
    return true;
  }

  void CheckBodySize(uint64_t bytes) const {
    if (bytes <= listener_.config.body_bytes) return;
    throw Failure(LimitExceeded("the body is larger than the limit of ",
                                listener_.config.body_bytes, " bytes; send it in parts"));
  }

  Task<> BeginBody() {
    CheckBodySize(parser_->content_length().value_or(0));
    body_bytes_ = 0;
    patience_ms_ = listener_.config.silence_ms;
    // Beast reads no more at a time than there is room for.
    const size_t room =
        std::min<uint64_t>(kDecodeBytes, parser_->content_length().value_or(kDecodeBytes));
    body_.resize(std::max<size_t>(room, 1));
    received_.reserve(room);
    if (is_old() || !absl::EqualsIgnoreCase(header("Expect").value_or(""), "100-continue"))
      co_return;
    constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    CloseAfter(listener_.config.silence_ms);
    co_await asio::async_write(socket_, asio::buffer(kContinue), asio::use_awaitable);
  }

  Task<> Respond(Response given, bool keep_alive) {
    listener_.traffic.refusals += given.status >= 400;
    http::response<http::string_body> response(static_cast<http::status>(given.status), 11,
                                               std::move(given.body));
    if (!response.body().empty()) response.set(http::field::content_type, given.type);
    response.set(http::field::date, HttpDate());
    response.set(http::field::cache_control, "no-store");
    response.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : given.headers) response.set(name, value);
    response.keep_alive(keep_alive);
    if (keep_alive && is_old()) response.set(http::field::connection, "keep-alive");
    if (given.status != 204 && given.status != 304) response.prepare_payload();
    if (method() == "HEAD") response.body().clear();
    for (http::response_serializer<http::string_body> rest(response); !rest.is_done();) {
      CloseAfter(listener_.config.silence_ms);
      co_await http::async_write_some(socket_, rest, asio::use_awaitable);
    }
  }

  Task<> Linger() {
    socket_.shutdown(asio::socket_base::shutdown_send);
    body_.resize(kMaxHeaderBytes);
    BeginReading(kLingerMs);
    for (beast::error_code error; !error;)
      error = std::get<0>(co_await socket_.async_read_some(asio::buffer(body_), kAsResult));
  }

  void BeginReading(double patience_ms) {
    reading_ = true;
    CloseAfter(listener_.stop.stop_requested() ? 0 : patience_ms);
  }

  void EndReading() {
    reading_ = false;
    deadline_.expires_at(asio::steady_timer::time_point::max());
  }

  void CloseAfter(double ms) {
    deadline_.expires_after(std::chrono::milliseconds(static_cast<int64_t>(ms)));
    deadline_.async_wait([self = shared_from_this()](beast::error_code) {
      if (self->deadline_.expiry() <= std::chrono::steady_clock::now())
        beast::close_socket(self->socket_);
    });
  }

  asio::ip::tcp::socket socket_;
  ListenerContext listener_;
  asio::steady_timer deadline_;
  bool reading_ = false;

  beast::flat_buffer received_;
  std::optional<http::request_parser<http::buffer_body>> parser_;
  std::vector<char> body_;
  std::optional<uint64_t> body_bytes_;
  double patience_ms_ = 0;
};

}  // namespace

Task<> ServeConnection(asio::ip::tcp::socket socket, ListenerContext listener, Handler handler) {
  const auto connection = std::make_shared<HttpConnection>(std::move(socket), std::move(listener));
  // What fails here is the connection itself, so there is nobody to tell.
  (co_await Settled(connection->Serve(handler))).IgnoreError();
  connection->Close();
}

}  // namespace millrace

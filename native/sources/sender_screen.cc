#include "native/sources/sender_screen.h"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "absl/strings/strip.h"
#include "core/base/limits.h"
#include "core/base/web_page.h"
#include "native/net/token.h"

namespace millrace {
namespace {

using SenderSocket = boost::asio::ip::tcp::socket;

// How long a sender has to finish the token's line, and any other that could be HTTP.
constexpr double kTokenPatienceMs = 10'000;
constexpr double kGreetingPatienceMs = 1000;
constexpr double kGreetingPollMs = 10;

// What has come so far, which stays in the socket. Nothing if it has ended before its first byte.
std::optional<std::string> PeekAt(SenderSocket& socket) {
  std::string bytes(kMaxHeaderBytes + 1, '\0');
  boost::system::error_code error;
  bytes.resize(socket.receive(boost::asio::buffer(bytes), SenderSocket::message_peek, error));
  if (error && error != boost::asio::error::would_block) return std::nullopt;
  return bytes;
}

void Consume(SenderSocket& socket, size_t count) {
  std::string bytes(count, '\0');
  boost::system::error_code ignored;
  socket.receive(boost::asio::buffer(bytes), 0, ignored);
}

[[noreturn]] void RefuseHttp(SenderSocket& socket) {
  constexpr std::string_view kAnswer =
      "HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: 27\r\n\r\n"
      "This port takes plain TCP.\n";
  boost::system::error_code ignored;
  // Closing with bytes unread would reset the connection, and lose the answer.
  Consume(socket, socket.available(ignored));
  socket.send(boost::asio::buffer(kAnswer), 0, ignored);
  throw Failure(
      WithCode("FORBIDDEN", "a sender was refused, since it spoke HTTP and not plain TCP"));
}

}  // namespace

Task<bool> SenderScreen::Pass(SenderSocket& socket, std::stop_token stop) const {
  socket.non_blocking(true);
  const std::stop_callback wake(stop, [&] { socket.cancel(); });
  if (!requires_token && !stop.stop_requested())
    co_await socket.async_wait(SenderSocket::wait_read,
                               boost::asio::as_tuple(boost::asio::use_awaitable));

  const double deadline =
      SteadyClockMs() + (requires_token ? kTokenPatienceMs : kGreetingPatienceMs);
  for (; !stop.stop_requested(); co_await Sleep(kGreetingPollMs)) {
    const std::optional<std::string> bytes = PeekAt(socket);
    if (!bytes) break;
    const Greeting greeting = DetectHttpRequest(*bytes);
    if (greeting == Greeting::kHttp) RefuseHttp(socket);
    const size_t line_end = bytes->find('\n');
    const bool has_line = line_end != std::string::npos;
    if (has_line &&
        IsToken(absl::StripSuffix(std::string_view(*bytes).substr(0, line_end), "\r"), token)) {
      Consume(socket, line_end + 1);
      co_return true;
    }
    const bool is_overdue = SteadyClockMs() > deadline;
    if (!requires_token && (greeting == Greeting::kOther || is_overdue)) co_return true;
    if (requires_token && (has_line || is_overdue)) {
      throw Failure(
          WithCode("FORBIDDEN", "a sender was refused, since its first line was not the token"));
    }
  }
  co_return false;
}

}  // namespace millrace

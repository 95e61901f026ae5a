#include "native/net/dialer.h"

#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <cmath>
#include <list>
#include <optional>
#include <utility>

#include "core/base/time/calendar.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

constexpr double kHeadStartMs = 250;

// The most that Linux takes.
constexpr double kLongestProbeSeconds = 32'767;

struct Race {
  void End() {
    is_over = true;
    boost::system::error_code ignored;
    for (tcp::socket& socket : sockets) ignored = socket.close(ignored);
    changed.Notify();
  }

  std::list<tcp::socket> sockets;
  std::optional<tcp::socket> winner;
  boost::system::error_code error = asio::error::operation_aborted;
  bool is_over = false;
  AsyncEvent changed;
};

Task<> Enter(Race& race, tcp::endpoint address) {
  if (race.is_over) co_return;
  tcp::socket& socket = race.sockets.emplace_back(co_await asio::this_coro::executor);
  const auto [error] = co_await socket.async_connect(address, asio::as_tuple(asio::use_awaitable));
  if (race.is_over) co_return;
  race.error = error;
  race.changed.Notify();
  if (error) co_return;
  race.winner = std::move(socket);
  race.End();
}

int ProbeSeconds(double ms) {
  return static_cast<int>(std::clamp(std::ceil(ms / kSecondMs), 1.0, kLongestProbeSeconds));
}

// It fails only on a socket that has, which its reader will find.
void SetSocketOption(tcp::socket& socket, int level, int name, int value) {
  setsockopt(socket.native_handle(), level, name, &value, sizeof(value));
}

}  // namespace

Task<tcp::socket> DialFirst(std::vector<tcp::endpoint> addresses, std::stop_token stop) {
  Race race;
  const std::stop_callback give_up(stop, [&] { race.End(); });
  TaskGroup entrants(co_await asio::this_coro::executor);
  for (auto address = addresses.begin(); !race.is_over && address != addresses.end(); ++address) {
    entrants.Start(Enter(race, *address));
    co_await race.changed.Wait(kHeadStartMs);
  }
  Must(co_await entrants.Join());
  if (stop.stop_requested()) throw Failure(ConnectFailed("cannot connect: it was given up"));
  if (!race.winner) throw Failure(ConnectFailed("cannot connect: ", race.error.message()));
  co_return *std::move(race.winner);
}

Task<tcp::socket> Dial(Endpoint endpoint, std::stop_token stop) {
  tcp::resolver resolver(co_await asio::this_coro::executor);
  const auto [error, found] = co_await resolver.async_resolve(endpoint.host, endpoint.port,
                                                              asio::as_tuple(asio::use_awaitable));
  if (error) throw Failure(ConnectFailed("cannot connect: ", error.message()));
  co_return co_await DialFirst({found.begin(), found.end()}, std::move(stop));
}

void KeepAlive(tcp::socket& socket, double every_ms) {
  SetSocketOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetSocketOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, ProbeSeconds(every_ms));
  SetSocketOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, ProbeSeconds(every_ms));
  SetSocketOption(socket, IPPROTO_TCP, TCP_KEEPCNT, kKeepAliveProbes);
}

void LimitRetransmission(tcp::socket& socket, double keep_alive_ms) {
  const int seconds = ProbeSeconds(keep_alive_ms) * (kKeepAliveProbes + 1);
  SetSocketOption(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, seconds * static_cast<int>(kSecondMs));
}

}  // namespace millrace

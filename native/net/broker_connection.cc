#include "native/net/broker_connection.h"

#include <algorithm>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <random>
#include <utility>

#include "core/base/limits.h"
#include "core/protocol/pulse.h"
#include "native/net/client_socket.h"

namespace millrace {
namespace {

namespace asio = boost::asio;

// A broker that answers none of a few of these is given up, and another may be tried.
constexpr double kBrokerPingMs = 1500;

// A live feed comes a few messages at a time, and waking for each would cost more than decoding it.
constexpr size_t kSmallReadBytes = 16 * kKiB;
constexpr double kGatherMs = 2;

constexpr double kDrainMs = 500;

}  // namespace

BrokerConnection::BrokerConnection(BrokerAddress address) : address_(std::move(address)) {}
BrokerConnection::~BrokerConnection() = default;

Task<> BrokerConnection::Run(std::stop_token stop, std::function<Task<>()> use) {
  stop_ = stop;
  const std::stop_callback relay(stop, [this] {
    is_greeted_ ? changed_.Notify() : Fail(Closed("this connection is closed"));
  });
  TaskGroup beside(co_await asio::this_coro::executor);
  beside.Start(KeepPinging());
  co_await Guard(Dial());
  if (failure_.ok()) beside.Start(Guard(KeepWriting()));
  if (failure_.ok()) co_await Guard(Greet());
  is_greeted_ = true;
  if (failure_.ok()) beside.Start(Guard(KeepReading()));
  if (failure_.ok()) co_await Guard(use());
  const absl::Status outcome = failure_;
  Fail(Closed("this connection is closed"));
  Must(co_await beside.Join());
  Must(outcome);
}

// In a new order each time, so that one that takes connections and is then silent hides no other.
Task<> BrokerConnection::Dial() {
  std::vector<Endpoint> hosts = address_.hosts;
  std::ranges::shuffle(hosts, std::random_device());
  const Json target = Json::Object({{"keepAlive", kDefaultKeepAliveMs}});
  socket_ = std::make_unique<ClientSocket>(ClientSocket::Socket(co_await asio::this_coro::executor),
                                           closed_.get_token());
  absl::Status outcome;
  for (const Endpoint& host : hosts) {
    host_ = host.host;
    outcome = co_await Settled(socket_->Connect(host, target));
    if (outcome.ok()) co_return;
  }
  Must(outcome);
}

Task<> BrokerConnection::StartTls() { return socket_->StartTls(host_); }

Task<> BrokerConnection::Guard(Task<> task) {
  if (absl::Status outcome = co_await Settled(std::move(task)); !outcome.ok())
    Fail(std::move(outcome));
}

void BrokerConnection::Fail(absl::Status cause) {
  failure_.Update(std::move(cause));
  closed_.request_stop();
  has_outgoing_.Notify();
  changed_.Notify();
}

Task<bool> BrokerConnection::Until(std::function<bool()> done, double ms) {
  const double deadline = SteadyClockMs() + ms;
  while (!done()) {
    Must(failure_);
    if (stop_.stop_requested()) throw Failure(Closed("this connection is closed"));
    if (SteadyClockMs() >= deadline) co_return false;
    co_await changed_.Wait(deadline - SteadyClockMs());
  }
  co_return true;
}

Task<> BrokerConnection::UntilItEnds() {
  co_await Until([] { return false; });
}

Task<> BrokerConnection::Drain() {
  const double deadline = SteadyClockMs() + kDrainMs;
  while (failure_.ok() && (is_writing_ || !outgoing_.empty()) && SteadyClockMs() < deadline)
    co_await changed_.Wait(kDrainMs);
}

std::string& BrokerConnection::Outgoing() {
  if (outgoing_.empty()) has_outgoing_.Notify();
  return outgoing_;
}

Task<> BrokerConnection::Receive() {
  const auto [error, count] =
      co_await socket_->async_read_some(asio::buffer(received_.Reserve(kDecodeBytes), kDecodeBytes),
                                        asio::as_tuple(asio::use_awaitable));
  if (error == asio::error::eof) throw Failure(ConnectFailed("the broker closed the connection"));
  if (error) throw Failure(ConnectFailed("the connection was lost: ", error.message()));
  if (stop_.stop_requested()) co_return;
  bytes_read_ += count;
  received_.Commit(count);
  size_t handled = 0;
  while (const size_t size = Handle(received_.view().substr(handled))) handled += size;
  received_.RemovePrefix(handled);
  changed_.Notify();
}

Task<> BrokerConnection::KeepReading() {
  while (failure_.ok() && !stop_.stop_requested()) {
    const uint64_t before = bytes_read_;
    co_await Receive();
    if (!pace_) continue;
    is_held_back_ = true;
    co_await pace_();
    if (bytes_read_ - before < kSmallReadBytes) co_await Sleep(kGatherMs);
    is_held_back_ = false;
  }
}

Task<> BrokerConnection::KeepWriting() {
  while (failure_.ok()) {
    if (outgoing_.empty()) {
      co_await has_outgoing_.Wait();
      continue;
    }
    const std::string bytes = std::exchange(outgoing_, "");
    is_writing_ = true;
    co_await asio::async_write(*socket_, asio::buffer(bytes), asio::use_awaitable);
    is_writing_ = false;
    changed_.Notify();
  }
}

Task<> BrokerConnection::KeepPinging() {
  Pulse pulse;
  while (co_await Elapse(kBrokerPingMs, closed_.get_token())) {
    if (pulse.Beat(static_cast<double>(bytes_read_), !is_held_back_) == Pulse::Verdict::kGone)
      Fail(ConnectFailed("it does not answer"));
    if (is_greeted_) Ping();
  }
}

}  // namespace millrace

#include "native/base/task.h"

#include <algorithm>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <chrono>
#include <memory>

#include "core/base/time/calendar.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
using FractionalMs = std::chrono::duration<double, std::milli>;

std::chrono::nanoseconds DurationOf(double ms) {
  constexpr double kCenturyMs = 36500 * kDayMs;
  return std::chrono::ceil<std::chrono::nanoseconds>(FractionalMs(std::min(ms, kCenturyMs)));
}

}  // namespace

Task<absl::Status> Settled(Task<> task) {
  try {
    co_await std::move(task);
    co_return absl::OkStatus();
  } catch (const std::exception&) {
    co_return StatusOf(std::current_exception());
  }
}

Task<> Await(std::function<void(Resume)> start) {
  absl::Status outcome;
  const auto initiate = [&](auto handler) {
    const auto waiting = std::make_shared<decltype(handler)>(std::move(handler));
    start([waiting, &outcome](absl::Status status) {
      outcome = std::move(status);
      asio::post(std::move(*waiting));
    });
  };
  co_await asio::async_initiate<const asio::use_awaitable_t<>, void()>(initiate,
                                                                       asio::use_awaitable);
  Must(std::move(outcome));
}

Task<> Yield() { return asio::post(asio::use_awaitable); }

Task<> Sleep(double ms) {
  AsyncEvent silent;
  co_await silent.Wait(ms);
}

Task<bool> Elapse(double ms, std::stop_token stop) {
  AsyncEvent stopped;
  const std::stop_callback wake(stop, [&] { stopped.Notify(); });
  if (!stop.stop_requested()) co_await stopped.Wait(ms);
  co_return !stop.stop_requested();
}

Task<> AsyncEvent::Wait(double ms) {
  asio::steady_timer timer(co_await asio::this_coro::executor, DurationOf(ms));
  const auto waker = wakers_.insert(wakers_.end(), [&] { timer.cancel(); });
  co_await timer.async_wait(asio::as_tuple(asio::use_awaitable));
  wakers_.erase(waker);
}

void AsyncEvent::Notify() {
  for (const auto& wake : wakers_) wake();
}

void TaskGroup::Start(Task<> task) {
  ++running_;
  asio::co_spawn(executor_, std::move(task), [this](const std::exception_ptr& thrown) {
    failure_.Update(StatusOf(thrown));
    if (--running_ == 0) ended_.Notify();
  });
}

Task<absl::Status> TaskGroup::Join() {
  while (running_ > 0) co_await ended_.Wait();
  co_return failure_;
}

}  // namespace millrace

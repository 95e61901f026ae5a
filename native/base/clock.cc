#include "native/base/clock.h"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <utility>

namespace millrace {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

class SteadyClock final : public Clock, public std::enable_shared_from_this<SteadyClock> {
 public:
  explicit SteadyClock(boost::asio::io_context& context) : context_(context) {}

  double Now() override { return SteadyClockMs(); }

  TimerId SetTimeout(std::function<void()> callback, double ms) override {
    const std::scoped_lock lock(mutex_);
    const TimerId id = ++last_timer_;
    auto& timer = timers_
                      .try_emplace(id, context_,
                                   std::chrono::ceil<std::chrono::nanoseconds>(Milliseconds(ms)))
                      .first->second;
    timer.async_wait(
        [self = shared_from_this(), id, callback = std::move(callback)](boost::system::error_code) {
          if (self->Forget(id)) callback();
        });
    return id;
  }

  void ClearTimeout(TimerId timer) override { Forget(timer); }

 private:
  bool Forget(TimerId timer) {
    const std::scoped_lock lock(mutex_);
    return timers_.erase(timer) > 0;
  }

  boost::asio::io_context& context_;
  std::mutex mutex_;
  TimerId last_timer_ = 0;
  std::map<TimerId, boost::asio::steady_timer> timers_;
};

}  // namespace

double WallClockMs() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<double>(duration_cast<std::chrono::milliseconds>(since_1970).count());
}

double SteadyClockMs() {
  return Milliseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::shared_ptr<Clock> Clock::Steady(boost::asio::io_context& context) {
  return std::make_shared<SteadyClock>(context);
}

double FakeClock::Now() {
  const std::scoped_lock lock(mutex_);
  return now_;
}

Clock::TimerId FakeClock::SetTimeout(std::function<void()> callback, double ms) {
  const std::scoped_lock lock(mutex_);
  timers_[++last_timer_] = {now_ + ms, std::move(callback)};
  return last_timer_;
}

void FakeClock::ClearTimeout(TimerId timer) {
  decltype(timers_)::node_type cleared;  // Its callback's captures may call back as they go.
  const std::scoped_lock lock(mutex_);
  cleared = timers_.extract(timer);
}

size_t FakeClock::pending() {
  const std::scoped_lock lock(mutex_);
  return timers_.size();
}

void FakeClock::Advance(double ms, const std::function<void()>& settle) {
  const double end = Now() + ms;
  settle();
  while (std::function<void()> callback = TakeNext(end)) {
    std::exchange(callback, nullptr)();
    settle();
  }
}

std::function<void()> FakeClock::TakeNext(double end) {
  const std::scoped_lock lock(mutex_);
  const auto next =
      std::ranges::min_element(timers_, {}, [](const auto& entry) { return entry.second.due; });
  const bool due = next != timers_.end() && next->second.due <= end;
  now_ = due ? next->second.due : end;
  return due ? std::move(timers_.extract(next).mapped().callback) : nullptr;
}

}  // namespace millrace

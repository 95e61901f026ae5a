#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace boost::asio {
class io_context;
}

namespace millrace {

// Milliseconds since 1970.
double WallClockMs();

// Milliseconds that never go back.
double SteadyClockMs();

// Time in milliseconds, which never goes back. Any thread may use it.
class Clock {
 public:
  using TimerId = uint64_t;

  // Real time, with timers that fire on `context`.
  static std::shared_ptr<Clock> Steady(boost::asio::io_context& context);

  virtual ~Clock() = default;

  virtual double Now() = 0;
  virtual TimerId SetTimeout(std::function<void()> callback, double ms) = 0;

  // Harmless if it has fired.
  virtual void ClearTimeout(TimerId timer) = 0;
};

// A clock for tests, which moves only when it is told to.
class FakeClock final : public Clock {
 public:
  double Now() override;
  TimerId SetTimeout(std::function<void()> callback, double ms) override;
  void ClearTimeout(TimerId timer) override;

  size_t pending();

  // Fires the timers that fall due, in order and on this thread. `settle`, such as
  // Host::AwaitIdle(), is called before each and after the last.
  void Advance(double ms, const std::function<void()>& settle);

 private:
  struct Timer {
    double due;
    std::function<void()> callback;
  };

  // Nothing if none is due by `end`, which is then the time.
  std::function<void()> TakeNext(double end);

  std::mutex mutex_;
  double now_ = 0;
  TimerId last_timer_ = 0;
  std::map<TimerId, Timer> timers_;
};

}  // namespace millrace

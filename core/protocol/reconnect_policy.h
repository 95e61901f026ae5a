#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/limits.h"

namespace millrace {

// Decides whether and when one connection tries again. The host opens the
// transport, keeps the timer, and reports what happened.
class ReconnectPolicy {
 public:
  enum class State : uint8_t { kIdle, kConnecting, kOnline, kOffline, kError, kClosed };
  static constexpr std::array<std::string_view, 6> kStateNames = {
      "idle", "connecting", "online", "offline", "error", "closed"};

  // How an attempt or a connection ended.
  enum class Ending : uint8_t {
    kClean,    // The other side said that it was done.
    kLost,     // Anything that might go better next time.
    kRefused,  // What retrying cannot mend.
  };
  static constexpr std::array<std::string_view, 3> kEndingNames = {"clean", "lost", "refused"};

  // For a failing status: 408, 429 and the 500s are worth another try.
  static Ending EndingOfHttpStatus(int status);

  // For a WebSocket's close code, which is 1005 if its peer gave none.
  static Ending EndingOfCloseCode(int code);

  // With `retry_first_attempt`, it goes on although no attempt has ever succeeded.
  explicit ReconnectPolicy(bool retry_first_attempt) : retry_first_attempt_(retry_first_attempt) {}

  // Each event is ignored in a state where it makes no sense.
  void BeginAttempt();

  void Opened(double now_ms);

  // The peer's wishes, which are heeded up to an hour: an event stream's `retry`, from which all
  // later waits start, and a Retry-After, which is for the next wait alone.
  void SetRetryTime(double ms);

  // For a peer of several hosts, where one failure says little of the next attempt.
  void SetLongestWait(double ms) { longest_wait_ms_ = ms; }
  void HoldOff(double ms);

  // The attempt got further than those before it, so the waits start over.
  void Progressed() { last_wait_ms_ = 0; }

  // Returns the milliseconds to wait before the next attempt, if there is to be
  // one. Unless `reconnect` says otherwise, a loss is retried and a clean end is
  // not. `random` is from 0 to 1.
  std::optional<double> Ended(Ending ending, std::optional<bool> reconnect, double now_ms,
                              double random);

  void Close();

  State state() const { return state_; }

  // Counts from 1, and never starts over.
  uint64_t attempt() const { return attempt_; }

 private:
  bool retry_first_attempt_;
  State state_ = State::kIdle;
  uint64_t attempt_ = 0;
  std::optional<double> opened_at_ms_;
  double last_wait_ms_ = 0;
  double longest_wait_ms_ = kMaxRetryMs;
  std::optional<double> retry_time_ms_;
  double hold_off_ms_ = 0;
};

}  // namespace millrace

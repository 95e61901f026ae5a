#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/protocol/reconnect_policy.h"
#include "native/base/clock.h"
#include "native/base/task.h"

namespace millrace {

// CONNECT_FAILED for a cause that trying again cannot mend. Plain ConnectFailed() is retried,
// and no other code is.
absl::Status ConnectRefused(std::string_view message);

// One or the other, by the status that a server answered with. Its Retry-After is heeded.
absl::Status HttpFailure(int status, std::string_view retry_after = "");

// Likewise by the code with which a WebSocket closed, or OK.
absl::Status ClosureStatus(int code, std::string_view reason);

// Owns one connection: opens its transport, watches it, and retries as the core's policy says.
// It belongs to one loop, on which its clock must fire.
class ConnectionSupervisor {
 public:
  using State = ReconnectPolicy::State;

  struct Status {
    std::string_view name() const {
      return ReconnectPolicy::kStateNames[static_cast<size_t>(state)];
    }

    State state = State::kIdle;
    uint64_t attempt = 0;
    absl::Status error;
  };

  // One attempt's link to its supervisor.
  class Attempt {
   public:
    explicit Attempt(ConnectionSupervisor& supervisor) : supervisor_(supervisor) {}

    // Is stopped when the transport must close.
    std::stop_token stop_token() const { return stop_.get_token(); }

    // From here on, silence for `stale_after_ms` is a loss.
    void Opened(std::optional<double> stale_after_ms);

    // Silence is counted only from Listening() until Heard(), so a pause is not.
    void Listening() { listening_since_ = supervisor_.options_.clock->Now(); }
    void Heard() { listening_since_.reset(); }
    bool is_listening() const { return listening_since_.has_value(); }

    // For what the peer has said about the next attempt.
    ReconnectPolicy& policy() { return supervisor_.policy_; }

    // Ends it with this cause, whatever the transport then says.
    void Abort(absl::Status cause);

    // If set, this decides in place of the supervisor's option.
    std::optional<bool> reconnect;

   private:
    friend class ConnectionSupervisor;

    void CheckSilence(double stale_after_ms);

    ConnectionSupervisor& supervisor_;
    std::stop_source stop_;
    absl::Status cause_;
    std::optional<double> listening_since_;
  };

  struct Options {
    // Runs one transport. It returns at a clean end, and throws at any other.
    std::function<Task<>(Attempt&)> run;

    std::function<void(const Status&)> changed;
    bool retry_first_attempt = false;
    std::optional<bool> reconnect;  // Unset, a loss is retried and a clean end is not.
    std::shared_ptr<Clock> clock;
    std::function<double()> random;  // From 0 to 1. By default a real one.
  };

  explicit ConnectionSupervisor(Options options);

  // Ends in the state kClosed or kError, with no timer left.
  Task<> Run();

  // Makes no further attempt.
  void Close();

 private:
  void Report(absl::Status error);
  void SetTimer(double ms, std::function<void()> callback);
  void ClearTimer();

  Options options_;
  ReconnectPolicy policy_;
  std::optional<Attempt> attempt_;
  std::optional<Clock::TimerId> timer_;
  bool closing_ = false;
  AsyncEvent woken_;
};

}  // namespace millrace

#include "core/protocol/reconnect_policy.h"

#include <algorithm>
#include <utility>

#include "core/base/limits.h"

namespace millrace {
namespace {

constexpr double kShortestRetryMs = 10;
constexpr double kLongestAskedWaitMs = 60 * 60 * 1000;

}  // namespace

ReconnectPolicy::Ending ReconnectPolicy::EndingOfHttpStatus(int status) {
  const bool final = status >= 400 && status < 500 && status != 408 && status != 429;
  return final ? Ending::kRefused : Ending::kLost;
}

// By RFC 6455, section 7.4.1. Those refused blame what this side sent, which it would send again.
ReconnectPolicy::Ending ReconnectPolicy::EndingOfCloseCode(int code) {
  if (code == 1000 || code == 1005) return Ending::kClean;
  const bool final = code == 1002 || code == 1003 || (code >= 1007 && code <= 1010);
  return final ? Ending::kRefused : Ending::kLost;
}

void ReconnectPolicy::SetRetryTime(double ms) {
  retry_time_ms_ = std::clamp(ms, kShortestRetryMs, kLongestAskedWaitMs);
}

void ReconnectPolicy::HoldOff(double ms) { hold_off_ms_ = std::min(ms, kLongestAskedWaitMs); }

void ReconnectPolicy::BeginAttempt() {
  if (state_ != State::kIdle && state_ != State::kOffline) return;
  state_ = State::kConnecting;
  ++attempt_;
}

void ReconnectPolicy::Opened(double now_ms) {
  if (state_ != State::kConnecting) return;
  state_ = State::kOnline;
  opened_at_ms_ = now_ms;
}

std::optional<double> ReconnectPolicy::Ended(Ending ending, std::optional<bool> reconnect,
                                             double now_ms, double random) {
  if (state_ != State::kConnecting && state_ != State::kOnline) return std::nullopt;
  // A peer that names a retry time means to end its connections, however soon.
  const bool was_healthy =
      retry_time_ms_.has_value() || now_ms - opened_at_ms_.value_or(now_ms) >= kHealthyAfterMs;
  if (state_ == State::kOnline && was_healthy) last_wait_ms_ = 0;

  const bool wanted = reconnect.value_or(ending == Ending::kLost);
  if (!wanted || ending == Ending::kRefused || (!opened_at_ms_ && !retry_first_attempt_)) {
    state_ = ending == Ending::kClean ? State::kClosed : State::kError;
    return std::nullopt;
  }
  state_ = State::kOffline;
  const double first_ms = retry_time_ms_.value_or(kFirstRetryMs);
  last_wait_ms_ = std::clamp(2 * last_wait_ms_, first_ms, std::max(first_ms, longest_wait_ms_));
  // Up to a quarter sooner, so that clients dropped together do not return together.
  return std::max({last_wait_ms_ * (1 - (random / 4)), retry_time_ms_.value_or(0),
                   std::exchange(hold_off_ms_, 0)});
}

void ReconnectPolicy::Close() {
  if (state_ != State::kError) state_ = State::kClosed;
}

}  // namespace millrace

#include "core/protocol/reconnect_policy.h"

#include <algorithm>

#include "core/base/limits.h"

namespace millrace {

ReconnectPolicy::Ending ReconnectPolicy::EndingOfHttpStatus(int status) {
  const bool final = status >= 400 && status < 500 && status != 408 && status != 429;
  return final ? Ending::kRefused : Ending::kLost;
}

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
  if (state_ == State::kOnline && now_ms - opened_at_ms_.value_or(now_ms) >= kHealthyAfterMs)
    last_wait_ms_ = 0;

  const bool wanted = reconnect.value_or(ending == Ending::kLost);
  if (!wanted || ending == Ending::kRefused || (!opened_at_ms_ && !retry_first_attempt_)) {
    state_ = ending == Ending::kClean ? State::kClosed : State::kError;
    return std::nullopt;
  }
  state_ = State::kOffline;
  last_wait_ms_ = std::clamp(2 * last_wait_ms_, kFirstRetryMs, kMaxRetryMs);
  // Up to a quarter sooner, so that clients dropped together do not return together.
  return last_wait_ms_ * (1 - (random / 4));
}

void ReconnectPolicy::Close() {
  if (state_ != State::kError) state_ = State::kClosed;
}

}  // namespace millrace

#include "native/net/supervisor.h"

#include <random>
#include <utility>

#include "absl/strings/cord.h"
#include "core/base/limits.h"
#include "core/base/time/calendar.h"
#include "core/protocol/http_feed.h"

namespace millrace {
namespace {

constexpr std::string_view kRetryAfterPayload = "retry-after";

ReconnectPolicy::Ending EndingOf(const absl::Status& outcome) {
  using enum ReconnectPolicy::Ending;
  if (outcome.ok()) return kClean;
  return absl::IsUnavailable(outcome) ? kLost : kRefused;
}

absl::Status StatusOfEnding(ReconnectPolicy::Ending ending, std::string_view message) {
  if (ending == ReconnectPolicy::Ending::kClean) return absl::OkStatus();
  return ending == ReconnectPolicy::Ending::kLost ? ConnectFailed(message)
                                                  : ConnectRefused(message);
}

double RandomFraction() {
  std::random_device device;
  return std::uniform_real_distribution<double>()(device);
}

}  // namespace

absl::Status ConnectRefused(std::string_view message) {
  return WithCode("CONNECT_FAILED", message);
}

absl::Status HttpFailure(int status, std::string_view retry_after) {
  absl::Status failure = StatusOfEnding(ReconnectPolicy::EndingOfHttpStatus(status),
                                        absl::StrCat("it answered with status ", status));
  if (!retry_after.empty()) failure.SetPayload(kRetryAfterPayload, absl::Cord(retry_after));
  return failure;
}

absl::Status ClosureStatus(int code, std::string_view reason) {
  return StatusOfEnding(
      ReconnectPolicy::EndingOfCloseCode(code),
      absl::StrCat("it closed with code ", code, reason.empty() ? "" : ": ", reason));
}

void ConnectionSupervisor::Attempt::Opened(std::optional<double> stale_after_ms) {
  if (stop_.stop_requested()) return;
  supervisor_.ClearTimer();
  if (stale_after_ms) CheckSilence(*stale_after_ms);
  supervisor_.policy_.Opened(supervisor_.options_.clock->Now());
  supervisor_.Report(absl::OkStatus());
}

void ConnectionSupervisor::Attempt::CheckSilence(double stale_after_ms) {
  const double now = supervisor_.options_.clock->Now();
  const double left = listening_since_.value_or(now) + stale_after_ms - now;
  if (left <= 0) return Abort(ConnectFailed("nothing arrived for ", stale_after_ms, " ms"));
  supervisor_.SetTimer(left, [this, stale_after_ms] { CheckSilence(stale_after_ms); });
}

void ConnectionSupervisor::Attempt::Abort(absl::Status cause) {
  cause_.Update(std::move(cause));
  stop_.request_stop();
}

ConnectionSupervisor::ConnectionSupervisor(Options options)
    : options_(std::move(options)), policy_(options_.retry_first_attempt) {
  if (!options_.random) options_.random = RandomFraction;
}

Task<> ConnectionSupervisor::Run() {
  absl::Status outcome;
  while (!closing_) {
    policy_.BeginAttempt();
    Attempt& attempt = attempt_.emplace(*this);
    SetTimer(kOpenTimeoutMs, [&] {
      attempt.Abort(ConnectFailed("no answer within ", kOpenTimeoutMs / kSecondMs, " s"));
    });
    Report(outcome);
    outcome = co_await Settled(options_.run(attempt));
    attempt.Abort(outcome);
    outcome = attempt.cause_;
    const std::optional<bool> reconnect =
        attempt.reconnect ? attempt.reconnect : options_.reconnect;
    ClearTimer();
    attempt_.reset();
    if (closing_) break;

    if (const auto retry_after = outcome.GetPayload(kRetryAfterPayload))
      policy_.HoldOff(RetryAfterMs(std::string(*retry_after), WallClockMs()));
    const std::optional<double> wait_ms =
        policy_.Ended(EndingOf(outcome), reconnect, options_.clock->Now(), options_.random());
    if (wait_ms) SetTimer(*wait_ms, [this] { woken_.Notify(); });
    Report(outcome);
    if (!wait_ms) co_return;
    if (!closing_) co_await woken_.Wait();
    ClearTimer();
  }
  policy_.Close();
  Report(absl::OkStatus());
}

void ConnectionSupervisor::Close() {
  closing_ = true;
  if (attempt_) attempt_->Abort(Closed("this connection is closed"));
  woken_.Notify();
}

void ConnectionSupervisor::Report(absl::Status error) {
  if (options_.changed) options_.changed({policy_.state(), policy_.attempt(), std::move(error)});
}

void ConnectionSupervisor::SetTimer(double ms, std::function<void()> callback) {
  timer_ = options_.clock->SetTimeout(std::move(callback), std::min(ms, kMaxFlowDurationMs));
}

void ConnectionSupervisor::ClearTimer() {
  if (timer_) options_.clock->ClearTimeout(*std::exchange(timer_, std::nullopt));
}

}  // namespace millrace

#include "native/net/supervisor.h"

#include <random>
#include <utility>

#include "core/base/limits.h"
#include "core/base/time/calendar.h"

namespace millrace {
namespace {

ReconnectPolicy::Ending EndingOf(const absl::Status& outcome) {
  using enum ReconnectPolicy::Ending;
  if (outcome.ok()) return kClean;
  return absl::IsUnavailable(outcome) ? kLost : kRefused;
}

double RandomFraction() {
  std::random_device device;
  return std::uniform_real_distribution<double>()(device);
}

}  // namespace

absl::Status ConnectRefused(std::string_view message) {
  return WithCode("CONNECT_FAILED", message);
}

absl::Status HttpFailure(int status) {
  const std::string message = absl::StrCat("it answered with status ", status);
  return ReconnectPolicy::EndingOfHttpStatus(status) == ReconnectPolicy::Ending::kRefused
             ? ConnectRefused(message)
             : ConnectFailed(message);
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
    ClearTimer();
    attempt_.reset();
    if (closing_) break;

    const std::optional<double> wait_ms = policy_.Ended(EndingOf(outcome), options_.reconnect,
                                                        options_.clock->Now(), options_.random());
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

#include "native/server/delivery/retrying.h"

#include "native/net/supervisor.h"

namespace millrace {

Task<> KeepTrying(Loop& loop, std::stop_token stop, std::function<Task<>(std::stop_token)> attempt,
                  std::function<void(const absl::Status&)> failed) {
  const auto run = [&](ConnectionSupervisor::Attempt& supervised) -> Task<> {
    supervised.Opened(std::nullopt);
    const absl::Status outcome = co_await Settled(attempt(supervised.stop_token()));
    if (outcome.ok() || stop.stop_requested()) co_return;
    failed(outcome);
    throw Failure(absl::IsUnavailable(outcome) ? outcome : ConnectFailed(outcome.message()));
  };
  ConnectionSupervisor supervisor({.run = run,
                                   .retry_first_attempt = true,
                                   .reconnect = true,
                                   .clock = Clock::Steady(loop.context())});
  const std::stop_callback close(stop, [&] { supervisor.Close(); });
  co_await supervisor.Run();
}

}  // namespace millrace

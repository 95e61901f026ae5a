#include <algorithm>
#include <map>
#include <utility>

#include "core/base/time/calendar.h"
#include "native/server/alerts/alert_keeper.h"

namespace millrace {
namespace {

// Those of one stream's windows, on that stream's loop.
class WindowAlerts final : public AlertKeeper {
 public:
  WindowAlerts(Outlet outlet, ServedStream& stream)
      : AlertKeeper(std::move(outlet), stream.config().name, stream.loop()),
        served_(stream),
        state_(stream.state()) {}

 private:
  Task<std::vector<Finding>> Look(bool afresh) override {
    std::vector<Finding> findings =
        FindRemoved([&](const std::string& name) { return state_.windows().contains(name); });
    if (std::exchange(revision_seen_, state_.revision()) != state_.revision() || afresh)
      stale_at_ms_.clear();
    std::vector<std::string> due;
    for (const auto& [name, named] : state_.windows()) {
      if (SteadyClockMs() >= stale_at_ms_[name] || IsDue(name)) due.push_back(name);
    }
    for (const std::string& window : due) {
      const absl::Status fault = co_await Settled(LookAt(window, findings));
      if (!fault.ok()) stale_at_ms_[window] = SteadyClockMs() + kSecondMs;
      if (!fault.ok() && !absl::IsNotFound(fault) && std::exchange(fault_, fault) != fault)
        state_.NoteError(fault);
    }
    co_return findings;
  }

  // A window that is redefined meanwhile is looked at next time.
  Task<> LookAt(std::string window, std::vector<Finding>& findings) {
    const StreamState::NamedWindow named = state_.FindWindow(window);
    const double begun_ms = SteadyClockMs();
    stale_at_ms_[window] = kInfinity;
    const auto read = [&](ReadSpec reading) -> Task<Result> {
      Result result = co_await served_.ReadWindow(window, std::move(reading));
      if (state_.FindWindow(window).id != named.id) throw Failure(absl::NotFoundError(""));
      stale_at_ms_[window] = std::min(stale_at_ms_[window], begun_ms + result.info.steady_ms);
      co_return result;
    };
    std::ranges::move(co_await Compare(window, named.alerts, read), std::back_inserter(findings));
  }

  ServedStream& served_;
  StreamState& state_;
  uint64_t revision_seen_ = 0;
  std::map<std::string, double> stale_at_ms_;  // When the clock alone may change each window.
  absl::Status fault_;
};

}  // namespace

std::unique_ptr<AlertKeeper> AlertKeeper::OfWindows(Outlet outlet, ServedStream& stream) {
  return std::make_unique<WindowAlerts>(std::move(outlet), stream);
}

}  // namespace millrace

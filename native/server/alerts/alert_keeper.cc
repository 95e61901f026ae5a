#include "native/server/alerts/alert_keeper.h"

#include <algorithm>
#include <utility>

#include "core/base/time/calendar.h"
#include "native/server/query/pacer.h"

namespace millrace {

AlertKeeper::AlertKeeper(ServerContext& context, ServedStream& stream, const ServedTopic& topic,
                         std::function<void()> changed)
    : context_(context),
      stream_(stream),
      topic_(topic),
      changed_(std::move(changed)),
      raised_(FindRaised(context.journal().database(), stream.config().name)) {}

Task<> AlertKeeper::Run() {
  for (Pacer pacer;; co_await Sleep(pacer.wait_ms())) {
    pacer.Begin();
    const std::vector<Finding> findings = co_await Look();
    pacer.End();
    if (findings.empty()) continue;
    RaisedAlerts raised;
    const absl::Status outcome = co_await Settled(context_.journal().Write([&](Database& database) {
      Write(database, findings);
      raised = FindRaised(database, stream_.config().name);
    }));
    if (outcome.ok()) {
      raised_ = std::move(raised);
      topic_.appended.Publish({});
      context_.front().Post(changed_);
    } else {
      revision_seen_.reset();
    }
  }
}

Task<std::vector<AlertKeeper::Finding>> AlertKeeper::Look() {
  std::vector<Finding> findings;
  StreamState& state = stream_.state();
  for (const auto& [window, subjects] : raised_) {
    if (state.windows().contains(window)) continue;
    for (const Alerts::Subject& subject : subjects)
      findings.push_back({window, {subject, Alerts::Change::kRemoved, "null"}});
  }
  const bool changed = std::exchange(revision_seen_, state.revision()) != state.revision();
  if (changed) stale_at_ms_.clear();
  std::vector<std::string> due;
  for (const auto& [name, named] : state.windows()) {
    if (SteadyClockMs() >= stale_at_ms_[name]) due.push_back(name);
  }
  for (const std::string& window : due) {
    const absl::Status fault = co_await Settled(LookAt(window, findings));
    if (!fault.ok()) stale_at_ms_[window] = SteadyClockMs() + kSecondMs;
    if (!fault.ok() && !absl::IsNotFound(fault) && std::exchange(fault_, fault) != fault)
      state.NoteError(fault);
  }
  co_return findings;
}

// A window that is redefined meanwhile is looked at next time.
Task<> AlertKeeper::LookAt(std::string window, std::vector<Finding>& findings) {
  const StreamState& state = stream_.state();
  const StreamState::NamedWindow named = state.FindWindow(window);
  const auto stands = [&] { return state.FindWindow(window).id == named.id; };
  const double begun_ms = SteadyClockMs();
  stale_at_ms_[window] = kInfinity;
  std::map<std::string, Result> meeting;
  for (const auto& [alert, read] : named.alerts.readings()) {
    meeting[alert] = co_await state.Read(window, read);
    stale_at_ms_[window] = std::min(stale_at_ms_[window], begun_ms + meeting[alert].info.steady_ms);
    if (!stands()) co_return;
  }
  std::vector<Alerts::Event> events = named.alerts.Compare(meeting, raised_[window]);
  if (std::ranges::count(events, Alerts::Change::kLeft, &Alerts::Event::change) > 0) {
    const Result whole = co_await state.Read(window, {});
    if (!stands()) co_return;
    named.alerts.FindRecovered(whole, events);
  }
  for (const Alerts::Event& event : events) findings.push_back({window, event});
}

void AlertKeeper::Write(Database& database, const std::vector<Finding>& findings) const {
  const std::string& stream = stream_.config().name;
  const double now = WallClockMs();
  std::vector<std::string> events;
  for (const auto& [window, event] : findings) {
    Json json = event.ToJson();
    json.Add("stream", stream);
    json.Add("window", window);
    events.push_back(json.Write());
    json.Add("since", now);
    RecordAlert(database, stream, window, event.subject,
                event.change == Alerts::Change::kRaised ? json : Json());
  }
  topic_.log.Append(database, events, now);
}

}  // namespace millrace

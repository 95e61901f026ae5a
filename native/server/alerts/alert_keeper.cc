#include "native/server/alerts/alert_keeper.h"

#include <algorithm>
#include <utility>

#include "native/server/query/pacer.h"

namespace millrace {

AlertKeeper::AlertKeeper(Outlet outlet, std::string stream, Loop& loop)
    : outlet_(std::move(outlet)),
      stream_(std::move(stream)),
      loop_(loop),
      raised_(FindRaised(outlet_.context.journal().database(), stream_)) {}

Task<> AlertKeeper::Run(std::stop_token stop) {
  bool afresh = true;
  for (Pacer pacer; !stop.stop_requested(); co_await Elapse(pacer.wait_ms(), stop)) {
    pacer.Begin();
    const std::vector<Finding> findings = co_await Look(std::exchange(afresh, false));
    pacer.End();
    if (findings.empty()) continue;
    RaisedAlerts raised;
    const absl::Status outcome =
        co_await Settled(outlet_.context.journal().Write([&](Database& database) {
          Write(database, findings);
          raised = FindRaised(database, stream_);
        }));
    afresh = !outcome.ok();
    if (afresh) continue;
    raised_ = std::move(raised);
    outlet_.topic.appended.Publish({});
    outlet_.context.front().Post(outlet_.changed);
  }
}

std::vector<AlertKeeper::Finding> AlertKeeper::FindRemoved(
    const std::function<bool(const std::string&)>& exists) const {
  std::vector<Finding> findings;
  for (const auto& [place, subjects] : raised_) {
    if (exists(place)) continue;
    for (const Alerts::Subject& subject : subjects)
      findings.push_back({place, {subject, Alerts::Change::kRemoved, "null"}});
  }
  return findings;
}

Task<std::vector<AlertKeeper::Finding>> AlertKeeper::Compare(std::string place, Alerts alerts,
                                                             Reader read) {
  std::map<std::string, Result> meeting;
  for (const auto& [alert, reading] : alerts.readings()) meeting[alert] = co_await read(reading);
  std::vector<Alerts::Event> events = alerts.Compare(meeting, raised_[place]);
  Waits& waits = waits_[place];
  waits.due_ms = alerts.Debounce(events, SteadyClockMs(), waits.pending);
  if (std::ranges::count(events, Alerts::Change::kLeft, &Alerts::Event::change) > 0)
    alerts.FindRecovered(co_await read({}), events);
  std::vector<Finding> findings;
  findings.reserve(events.size());
  for (Alerts::Event& event : events) findings.push_back({place, std::move(event)});
  co_return findings;
}

void AlertKeeper::Write(Database& database, const std::vector<Finding>& findings) const {
  const double now = WallClockMs();
  std::vector<std::string> events;
  for (const auto& [place, event] : findings) {
    Json json = event.ToJson();
    if (!stream_.empty()) json.Add("stream", stream_);
    json.Add(stream_.empty() ? "view" : "window", place);
    events.push_back(json.Write());
    json.Add("since", now);
    RecordAlert(database, stream_, place, event.subject,
                event.change == Alerts::Change::kRaised ? json : Json());
  }
  outlet_.topic.log.Append(database, events, now);
}

}  // namespace millrace

#include "native/server/alerts/alert_keeper.h"

#include <utility>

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
    const std::vector<Finding> findings = pacer.Time([this] { return Look(); });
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
      revisions_seen_.clear();
    }
  }
}

std::vector<AlertKeeper::Finding> AlertKeeper::Look() {
  std::vector<Finding> findings;
  StreamState& state = stream_.state();
  for (const auto& [window, subjects] : raised_) {
    if (state.windows().contains(window)) continue;
    for (const Alerts::Subject& subject : subjects)
      findings.push_back({window, {subject, Alerts::Change::kRemoved, "null"}});
  }
  const std::map<uint64_t, uint64_t> seen = std::exchange(revisions_seen_, {});
  for (const auto& [name, named] : state.windows()) {
    const uint64_t revision = revisions_seen_[named.id] = named.window->revision();
    const auto before = seen.find(named.id);
    if (before != seen.end() && before->second == revision && !named.alerts.follows_clock())
      continue;
    const auto events = named.alerts.Compare(*named.window, raised_[name], WallClockMs());
    if (!events.ok()) {
      if (std::exchange(fault_, events.status()) != events.status()) state.NoteError(fault_);
      continue;
    }
    for (const Alerts::Event& event : *events) findings.push_back({name, event});
  }
  return findings;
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

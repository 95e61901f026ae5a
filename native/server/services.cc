#include "native/server/services.h"

#include "absl/strings/str_join.h"
#include "core/base/time/calendar.h"
#include "native/server/delivery/alert_webhooks.h"
#include "native/server/delivery/sinks.h"
#include "native/server/memory_keeper.h"

namespace millrace {

Services::Services(ServerContext& context)
    : context_(context),
      status_(context, kStatusMs, [this] { return ComposeStatus(/*redacted=*/false); }),
      redacted_status_(context, kStatusMs, [this] { return ComposeStatus(/*redacted=*/true); }),
      alerts_(context, /*interval_ms=*/1, [this] { return RaisedAlerts(); }),
      catalog_(context,
               [this] {
                 status_.Changed();
                 redacted_status_.Changed();
               }),
      commands_(context, catalog_),
      windows_(context),
      sources_(context) {
  const AlertKeeper::Outlet outlet{context, catalog_.Topic(kAlertsTopic),
                                   [this] { alerts_.Changed(); }};
  for (ServedStream& stream : catalog_.streams()) {
    sources_.Add(stream);
    keepers_.push_back(AlertKeeper::OfWindows(outlet, stream));
  }
  keepers_.push_back(AlertKeeper::OfViews(outlet, catalog_));
}

Task<> Services::Start() {
  co_await catalog_.Start();
  for (ServedStream& stream : catalog_.streams()) co_await StartSinks(context_, stream);
  if (context_.config().checks_alerts) {
    co_await StartAlertWebhooks(context_, catalog_.Topic(kAlertsTopic));
    for (const auto& keeper : keepers_) keeper->Start();
  }
  Loop& front = context_.front();
  context_.StartJob(front, std::bind_front(&Services::KeepForgettingOldCommands, this));
  context_.StartJob(front, std::bind_front(KeepMemory, std::ref(catalog_)));
  if (context_.peers() != nullptr)
    context_.StartJob(front, std::bind_front(&Services::KeepAskingPeers, this));
  co_await sources_.Start();
  co_await commands_.loads().Resume();
}

Task<> Services::Stop() {
  co_await commands_.loads().Suspend();
  const absl::Status loss = co_await Settled(sources_.Stop());
  co_await context_.StopJobs();
  co_await catalog_.Close();
  co_await context_.journal().Close();
  Must(loss);
}

Task<std::string> Services::ComposeStatus(bool redacted) {
  co_return (co_await catalog_.Statistics(redacted)).Write();
}

Task<std::string> Services::RaisedAlerts() {
  if (!context_.config().checks_alerts) co_return co_await context_.peers()->RaisedAlerts();
  co_return co_await context_.journal().Read([this](Database& database) {
    std::vector<std::string> events;
    for (const StreamConfig& stream : context_.config().streams)
      std::ranges::move(RaisingEvents(database, stream.name), std::back_inserter(events));
    std::ranges::move(RaisingEvents(database, ""), std::back_inserter(events));
    return absl::StrCat("[", absl::StrJoin(events, ","), "]");
  });
}

Task<> Services::KeepForgettingOldCommands(std::stop_token stop) {
  do {
    (co_await Settled(context_.journal().Write([](Database& database) {
      ForgetOldCommands(database, WallClockMs());
    }))).IgnoreError();
  } while (co_await Elapse(kMinuteMs, stop));
}

// For as long as anyone reads them.
Task<> Services::KeepAskingPeers(std::stop_token stop) {
  while (co_await Elapse(kSecondMs, stop)) {
    for (const StatusPublisher* each : {&status_, &redacted_status_, &alerts_}) each->Changed();
  }
}

}  // namespace millrace

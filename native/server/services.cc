#include "native/server/services.h"

#include "absl/strings/str_join.h"
#include "core/base/time/calendar.h"
#include "native/server/memory_keeper.h"

namespace millrace {

Services::Services(ServerContext& context)
    : context_(context),
      status_(context, kStatusMs, [this] { return ComposeStatus(/*redacted=*/false); }),
      redacted_status_(context, kStatusMs, [this] { return ComposeStatus(/*redacted=*/true); }),
      alerts_(context, /*interval_ms=*/1, [this] { return ComposeAlerts(); }),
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
  for (const auto& keeper : keepers_) keeper->Start();
  context_.front().Spawn(ForgetOldCommandsForEver());
  context_.front().Spawn(KeepMemory(catalog_));
  co_await sources_.Start();
  co_await commands_.loads().Resume();
}

Task<> Services::Stop() {
  co_await commands_.loads().Suspend();
  const absl::Status loss = co_await Settled(sources_.Stop());
  co_await catalog_.Close();
  co_await context_.journal().Close();
  Must(loss);
}

Task<std::string> Services::ComposeStatus(bool redacted) {
  co_return (co_await catalog_.Statistics(redacted)).Write();
}

Task<std::string> Services::ComposeAlerts() {
  co_return co_await context_.journal().Read([this](Database& database) {
    std::vector<std::string> events;
    for (const StreamConfig& stream : context_.config().streams)
      std::ranges::move(RaisingEvents(database, stream.name), std::back_inserter(events));
    std::ranges::move(RaisingEvents(database, ""), std::back_inserter(events));
    return absl::StrCat("[", absl::StrJoin(events, ","), "]");
  });
}

Task<> Services::ForgetOldCommandsForEver() {
  for (;; co_await Sleep(kMinuteMs)) {
    (co_await Settled(context_.journal().Write([](Database& database) {
      ForgetOldCommands(database, WallClockMs());
    }))).IgnoreError();
  }
}

}  // namespace millrace

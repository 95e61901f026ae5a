#include "native/server/http/subscriptions.h"

#include <deque>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "core/base/text/text.h"
#include "native/server/names.h"

namespace millrace {
namespace {

// What a hub has given a call that has yet to look at it. It starts to fill at once, so a call can
// listen first and then ask for the state so far, with nothing falling between.
template <typename T>
class Inbox {
 public:
  Inbox(Services& services, const Hub<T>& hub, const CallPtr& call,
        std::function<bool(const T&)> wanted = nullptr)
      : listening_(Listen<T>(services.context().flows(), hub, call->peer(),
                             [items = items_, call, wanted = std::move(wanted)](const T& item) {
                               if (wanted && !wanted(item)) return;
                               items->push_back(item);
                               call->Wake();
                             })) {}

  bool empty() const { return items_->empty(); }
  std::deque<T> Take() { return std::exchange(*items_, {}); }

 private:
  std::shared_ptr<std::deque<T>> items_ = std::make_shared<std::deque<T>>();
  OwnedScope listening_;
};

std::function<bool(const Progress::Event&)> IsOfCommand(const Call& call) {
  Must(CheckName("command's id", call["key"].text()));
  return [id = call["key"].text()](const Progress::Event& event) { return event.id == id; };
}

Task<uint64_t> FindStart(Services& services, const ServedTopic& topic, const Call& call) {
  std::optional<uint64_t> from;
  if (!call["from"].is_null()) from = call["from"].count();
  if (from == 0) throw Failure(BadOption("'from' must be a whole number, 1 or more"));
  Journal& journal = services.context().journal();
  if (!call["cursor"].is_null()) {
    co_return co_await journal.Write([&](Database& database) {
      return topic.log.OpenCursor(database, call["cursor"].text(), from);
    });
  }
  if (from) co_return *from;
  co_return co_await journal.Read([&](Database& database) {
    const auto [first, last] = topic.log.Kept(database);
    return last + 1 - std::min(call["last"].count(), last + 1 - first);
  });
}

}  // namespace

Task<> WatchWindow(Services& services, CallPtr call) {
  const std::shared_ptr<WindowFeed> feed =
      services.windows().Join(services.catalog().Stream((*call)["stream"].text()),
                              (*call)["window"].text(), (*call)["options"]);
  Inbox inbox(services, feed->updates(), call);
  uint64_t covered = 0;
  bool wants_snapshot = true;
  do {
    if (std::exchange(wants_snapshot, false)) {
      try {
        const WindowFeed::Update snapshot = co_await feed->Snapshot();
        covered = snapshot.number;
        call->Send(snapshot.push);
      } catch (const Failure& failure) {
        // For one who was watching before, the feed says whether it comes back.
        if (!absl::IsNotFound(failure.status()) || !(*call)["resumed"].is_true()) throw;
      }
    }
    for (const WindowFeed::Update& update : inbox.Take()) {
      Must(update.fault);
      if (update.number > covered) call->Send(update.push);
    }
  } while (co_await call->Until([&] {
    wants_snapshot = call->TakePull();
    return wants_snapshot || !inbox.empty();
  }));
}

Task<> FollowView(std::shared_ptr<ServedView> view, CallPtr call) {
  std::optional<uint64_t> told;
  do {
    const uint64_t revision = view->Revision();
    if (std::exchange(told, revision) != revision)
      call->Send(MakePush("item", absl::StrCat(revision)));
  } while (co_await Elapse(kPublishMs, call->stop_token()));
}

Task<> FollowStatus(Services& services, StatusPublisher& publisher, CallPtr call) {
  const std::shared_ptr<void> reading = publisher.Read();
  Inbox inbox(services, publisher.updates(), call);
  StatusPublisher::Update latest = co_await publisher.Compose();
  Push sent;
  do {
    for (const StatusPublisher::Update& update : inbox.Take()) {
      if (update.number > latest.number) latest = update;
    }
    if (sent != nullptr && *sent == *latest.push) continue;
    sent = latest.push;
    call->Send(sent);
    co_await Sleep(publisher.interval_ms());
  } while (co_await call->Until([&] { return !inbox.empty(); }));
}

Task<> FollowProgress(Services& services, CallPtr call) {
  Inbox inbox(services, services.commands().progress().events(), call, IsOfCommand(*call));
  std::vector<Json> events = (co_await services.commands().Replay((*call)["key"].text())).items();
  uint64_t sent = (*call)["after"].count();
  do {
    for (Progress::Event& live : inbox.Take()) events.push_back(std::move(live.event));
    for (const Json& event : std::exchange(events, {})) {
      if (event["seq"].count() > sent) {
        sent = event["seq"].count();
        call->Send(MakePush("item", call->Shown(event).Write()));
      }
      if (IsTerminal(event)) co_return;
    }
  } while (co_await call->Until([&] { return !inbox.empty(); }));
}

Task<> FollowSourceProgress(Services& services, CallPtr call) {
  Inbox inbox(services, services.commands().progress().events(), call, IsOfCommand(*call));
  const Json kept = co_await services.commands().Replay((*call)["key"].text());
  do {
    for (const Progress::Event& live : inbox.Take()) {
      if (IsTerminal(live.event)) co_return;
      if (live.event["seq"].is_null())
        call->Send(MakePush("item", call->Shown(live.event).Write()));
    }
    if (!kept.items().empty() && IsTerminal(kept.items().back())) co_return;
  } while (co_await call->Until([&] { return !inbox.empty(); }));
}

void CheckCursorIsFree(const ServedTopic& topic, const Call& call) {
  const std::string& cursor = call["cursor"].text();
  Must(CheckName("cursor", cursor));
  const auto held = topic.cursors.find(cursor);
  if (held == topic.cursors.end() || held->second->ended.stop_requested()) return;
  const std::string& reader = call["reader"].text();
  if (!reader.empty() && reader == held->second->name) return;
  throw Failure(
      WithCode("CURSOR_BUSY", absl::StrCat("the cursor ", Quoted(cursor), " has another reader")));
}

Task<> ReadEvents(Services& services, CallPtr call) {
  ServedTopic& topic = services.catalog().Topic((*call)["topic"].text());
  const std::string& cursor = (*call)["cursor"].text();
  const ServedTopic::Reader reader{(*call)["reader"].text(), call->stop_token(),
                                   [&] { call->Cancel(); }};
  if (!(*call)["cursor"].is_null()) {
    CheckCursorIsFree(topic, *call);
    // The same reader has come back, before its old connection was known to be dead.
    if (const auto* earlier = std::exchange(topic.cursors[cursor], &reader)) earlier->displace();
  }
  const absl::Cleanup release = [&] {
    const auto held = topic.cursors.find(cursor);
    if (held != topic.cursors.end() && held->second == &reader) topic.cursors.erase(held);
  };

  const auto may_have_more = std::make_shared<bool>(true);
  const OwnedScope listening = Listen<Done>(services.context().flows(), topic.appended,
                                            call->peer(), [may_have_more, call](const Done&) {
                                              *may_have_more = true;
                                              call->Wake();
                                            });
  TopicLog::Page page{.next = co_await FindStart(services, topic, *call)};
  do {
    call->Send(MakePush(
        "item", absl::StrCat(R"({"next":)", page.next, R"(,"events":[)", page.events, "]}")));
    page.events.clear();
    if (!co_await call->Until([&] { return call->TakePull(); })) break;
    while (page.events.empty() && co_await call->Until([&] { return *may_have_more; })) {
      *may_have_more = false;
      page = co_await services.context().journal().Read(
          [&](Database& database) { return topic.log.Read(database, page.next); });
      *may_have_more |= !page.events.empty();
    }
  } while (!call->cancelled());
}

}  // namespace millrace

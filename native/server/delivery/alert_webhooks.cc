#include "native/server/delivery/alert_webhooks.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/text/text.h"
#include "native/base/terminal_text.h"
#include "native/journal/sink_cursors.h"
#include "native/server/delivery/retrying.h"

namespace millrace {
namespace {

constexpr size_t kMaxTextBytes = 1000;

// Chat tools read <…> as a link or a mention, and some notify everyone for an @ alone.
std::string ForChat(std::string_view text) {
  return absl::StrReplaceAll(Excerpt(text, kMaxTextBytes),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"@", "@\u200B"}});
}

std::string TextOf(const Json& event) {
  const std::string place = event["view"].is_string()
                                ? event["view"].text()
                                : absl::StrCat(event["stream"].text(), "/", event["window"].text());
  const Json& values = event[event["row"].is_object() ? "row" : "group"];
  std::vector<std::string> pairs;
  for (const std::string& name : values.keys())
    pairs.push_back(absl::StrCat(name, "=", values[name].Write()));
  return ForChat(absl::StrCat(event["alert"].text(), " is ", event["type"].text(), " in ", place,
                              pairs.empty() ? "" : ": ", absl::StrJoin(pairs, ", ")));
}

class WebhookPoster {
 public:
  WebhookPoster(ServerContext& context, const TopicLog& log, const WebhookConfig& config,
                SinkCursor cursor)
      : context_(context), log_(log), config_(config), cursor_(std::move(cursor)) {}

  Task<> Run(Loop& loop, std::stop_token stop) {
    return KeepTrying(
        loop, std::move(stop),
        [this](std::stop_token each) { return KeepPosting(std::move(each)); },
        [this](const absl::Status& fault) {
          if (std::exchange(failure_, fault) != fault)
            Tell(absl::StrCat(fault.message(), "; trying again"));
        });
  }

 private:
  void Tell(std::string_view news) const {
    Log(absl::StrCat("the webhook ", config_.webhook.name(), ": ", news));
  }

  Task<> KeepPosting(std::stop_token stop) {
    do {
      const Json events = co_await context_.journal().Read(
          [this](Database& database) { return ReadEvents(database); });
      if (events.items().empty() || !co_await context_.AwaitPublished(stop)) continue;
      for (const Json& event : events.items()) {
        const bool is_wanted = IsWanted(event["data"]);
        if (is_wanted) co_await Post(event, stop);
        cursor_.done = event["seq"].count();
        if (is_wanted || &event == &events.items().back())
          co_await context_.journal().Write([this](Database& database) { cursor_.Save(database); });
      }
    } while (co_await Elapse(kPublishMs, stop));
  }

  Json ReadEvents(Database& database) {
    if (const uint64_t first = log_.Kept(database).first; first > cursor_.done + 1) {
      Tell(absl::StrCat(
          first - cursor_.done - 1,
          " events are lost, since the topic no longer keeps them; raise its keepEvents"));
      cursor_.done = first - 1;
    }
    return Must(Json::Parse("[" + log_.Read(database, cursor_.done + 1).events + "]"));
  }

  bool IsWanted(const Json& event) const {
    return config_.alerts.contains({event["stream"].text(),
                                    event[event["view"].is_string() ? "view" : "window"].text(),
                                    event["alert"].text()});
  }

  Task<> Post(const Json& event, std::stop_token stop) {
    const std::string id = absl::StrCat(cursor_.series, "-", event["seq"].count());
    Json body = event["data"];
    body.Add("id", id);
    body.Add("time", event["time"]);
    body.Add("text", TextOf(event["data"]));
    co_await config_.webhook.Post(body.Write(), id, std::move(stop));
    if (!std::exchange(failure_, absl::OkStatus()).ok()) Tell("it takes events again");
  }

  ServerContext& context_;
  const TopicLog& log_;
  const WebhookConfig& config_;
  SinkCursor cursor_;
  absl::Status failure_;
};

}  // namespace

Task<> StartAlertWebhooks(ServerContext& context, const ServedTopic& topic) {
  const std::vector<WebhookConfig>& webhooks = context.config().webhooks;
  std::vector<std::string> identities(webhooks.size());
  std::ranges::transform(webhooks, identities.begin(),
                         [](const WebhookConfig& each) { return each.webhook.identity(); });
  std::vector<SinkCursor> cursors = co_await context.journal().Write([&](Database& database) {
    return OpenSinkCursors(database, "webhook", identities, topic.log.Kept(database).last);
  });
  for (size_t i = 0; i < webhooks.size(); ++i) {
    Loop& loop = context.NextInputLoop();
    const auto poster =
        std::make_shared<WebhookPoster>(context, topic.log, webhooks[i], std::move(cursors[i]));
    context.StartJob(
        loop, [poster, &loop](std::stop_token stop) { return poster->Run(loop, std::move(stop)); });
  }
}

}  // namespace millrace

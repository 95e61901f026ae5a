#include "native/server/catalog.h"

#include "native/journal/records.h"
#include "native/server/names.h"
#include "native/server/redaction.h"

namespace millrace {
namespace {

template <typename Item, typename NameOf>
Item& FindNamed(std::string_view kind, std::deque<Item>& items, std::string_view name,
                NameOf name_of) {
  std::vector<std::string> names;
  for (Item& item : items) {
    if (names.emplace_back(name_of(item)) == name) return item;
  }
  throw Failure(NoSuch(kind, name, names));
}

}  // namespace

Catalog::Catalog(ServerContext& context, const std::function<void()>& changed) {
  Database& database = context.journal().database();
  VerifyRecords(database);
  for (const auto& [name, keep] : context.config().topics) {
    topics_.push_back({TopicLog(name, keep), Must(context.flows().MakeHub<Done>())});
    topics_.back().log.Verify(database);
  }
  for (const StreamConfig& config : context.config().streams)
    streams_.emplace_back(context, config, changed).Restore();
}

ServedStream& Catalog::Stream(std::string_view name) {
  return FindNamed("stream", streams_, name, [](auto& stream) { return stream.config().name; });
}

ServedTopic& Catalog::Topic(std::string_view name) {
  return FindNamed("topic", topics_, name, [](auto& topic) { return topic.log.name(); });
}

Json Catalog::Describe() const {
  Json streams = Json::Object();
  for (const ServedStream& stream : streams_) {
    const StreamSpecPtr spec = stream.spec();
    Json about =
        Json::Object({{"columns", spec->schema().ToJson()}, {"durable", stream.config().durable}});
    if (spec->is_open()) about.Add("inferred", true);
    streams.Add(stream.config().name, std::move(about));
  }
  Json topics = Json::Array();
  for (const ServedTopic& topic : topics_) topics.Push(topic.log.name());
  return Json::Object({{"streams", std::move(streams)}, {"topics", std::move(topics)}});
}

Task<Json> Catalog::Statistics(bool redacted) {
  Json all = Json::Object();
  for (ServedStream& stream : streams_) {
    Json statistics = co_await stream.Statistics();
    all.Add(stream.config().name, redacted ? Redacted(statistics) : std::move(statistics));
  }
  co_return all;
}

}  // namespace millrace

#include "native/server/catalog.h"

#include <algorithm>
#include <utility>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "native/base/terminal_text.h"
#include "native/journal/records.h"
#include "native/server/cluster/part_statistics.h"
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

// Gives each stream the name of one in its group, the same for all of them.
std::map<std::string, std::string> FindGroups(const Config& config) {
  std::map<std::string, std::string> groups;
  const auto join = [&](const std::string& one, const std::vector<std::string>& others) {
    for (const std::string& other : others) {
      const std::string old = groups.at(other);
      for (auto& [name, group] : groups) group = group == old ? groups.at(one) : group;
    }
  };
  for (const StreamConfig& stream : config.streams) {
    groups[stream.name] = stream.name;
    if (stream.durable) join(stream.name, stream.reads);
  }
  for (const ViewConfig& view : config.views) {
    if (view.durable) join(view.reads.front(), view.reads);
  }
  return groups;
}

}  // namespace

Catalog::Catalog(ServerContext& context, const std::function<void()>& changed) : context_(context) {
  Database& database = context.journal().database();
  VerifyRecords(database);
  for (const auto& [name, keep] : context.config().topics) {
    topics_.push_back({TopicLog(name, keep), Must(context.flows().MakeHub<Done>())});
    topics_.back().log.Verify(database);
  }

  const Config& config = context.config();
  const std::map<std::string, std::string> group_names = FindGroups(config);
  std::map<std::string, StreamGroup*> groups;
  for (const StreamConfig& stream : config.streams) {
    StreamGroup*& group = groups[group_names.at(stream.name)];
    if (group == nullptr) group = &groups_.emplace_back(context);
    group->Add(streams_.emplace_back(context, *group, stream, changed));
  }
  for (const ViewConfig& view : config.views) {
    queries_.emplace_back(context, view);
    if (view.durable) groups.at(group_names.at(view.reads.front()))->Add(queries_.back());
  }
  // What is not durable starts from the rows that the rest has once it is all back.
  for (const bool durable : {true, false}) {
    for (StreamGroup& group : groups_) {
      if (group.durable() == durable) group.Restore();
    }
  }
  for (ConfiguredQuery& query : queries_) {
    query.Start(0);
    views_[query.name()] =
        std::make_shared<ServedView>(context_, ViewSpec{query.name()}, query.id(), query.failure());
  }
  FindDroppedQueries();
}

// What was saved of them could never be used, once their streams had gone on without them.
void Catalog::FindDroppedQueries() {
  const Config& config = context_.config();
  Database& database = context_.journal().database();
  dropped_queries_ = SavedState::Names(database, SavedState::Kind::kQuery);
  for (const StreamConfig& stream : config.streams) {
    if (stream.durable && stream.spec.query) std::erase(dropped_queries_, stream.name);
  }
  for (const ViewConfig& view : config.views) {
    if (view.durable) std::erase(dropped_queries_, view.spec.name);
  }
  for (const std::string& name : dropped_queries_) {
    const Json definition = SavedState::Load(database, SavedState::Kind::kQuery, name)->definition;
    const auto has_evicted = [&](ServedStream& stream) {
      const auto take_census = [&](runtime::Engine& engine) {
        return engine.TakeCensus(stream.id());
      };
      return std::ranges::count(definition["streams"].items(), stream.config().name, &Json::text) >
                 0 &&
             !stream.config().spec.is_keyed() &&
             Must(stream.engine().Run(take_census)).census.begin_row > 0;
    };
    if (!definition["view"].is_true() || std::ranges::none_of(streams_, has_evicted)) continue;
    const std::string view = "the view " + Quoted(name);
    config.CheckMayDiscard(name, view + " would lose totals that the rows kept cannot rebuild",
                           "undo the change");
    Log(view + " loses its totals");
  }
}

Task<> Catalog::Start() {
  if (!dropped_queries_.empty()) {
    co_await context_.journal().Write([&](Database& database) {
      for (const std::string& name : dropped_queries_)
        SavedState::Remove(database, SavedState::Kind::kQuery, name);
    });
  }
  for (StreamGroup& group : groups_) co_await group.Declare();
  for (ServedStream& stream : streams_)
    context_.StartJob(stream.loop(),
                      [&](std::stop_token stop) { return stream.KeepTime(std::move(stop)); });
}

Task<> Catalog::SaveNow() {
  for (StreamGroup& group : groups_) co_await group.SaveNow();
}

Task<> Catalog::Close() {
  for (StreamGroup& group : groups_) co_await group.Close();
}

std::shared_ptr<ServedView> Catalog::View(std::string_view name) const {
  if (const auto found = views_.find(name); found != views_.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(views_.size());
  for (const auto& [each, view] : views_) names.push_back(each);
  throw Failure(NoSuch("view", name, names));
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
  Json described = Json::Object({{"streams", std::move(streams)}, {"topics", std::move(topics)}});
  Json views = Json::Array();
  for (const auto& [name, view] : views_) views.Push(name);
  if (!views_.empty()) described.Add("views", std::move(views));
  return described;
}

Task<Json> Catalog::Statistics(bool redacted, bool own_parts) {
  Json parts;
  if (context_.peers() != nullptr) parts = co_await context_.peers()->DescribeParts(own_parts);
  Json all = Json::Object();
  for (ServedStream& stream : streams_) {
    Json statistics = co_await stream.Statistics();
    if (const uint32_t count = stream.config().spec.partitioning.parts;
        count > 0 && parts.is_array())
      statistics = AddUpParts(std::move(statistics), stream.config().name, count, parts);
    all.Add(stream.config().name, redacted ? Redacted(statistics) : std::move(statistics));
  }
  co_return all;
}

}  // namespace millrace

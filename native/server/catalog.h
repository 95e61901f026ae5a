#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "native/journal/topic_log.h"
#include "native/server/query/served_view.h"
#include "native/server/streams/stream_group.h"

namespace millrace {

// One of a server's topics. It belongs to the front loop.
struct ServedTopic {
  // Who reads under a cursor: a client's name for one of its flows, and how to end that reading.
  struct Reader {
    std::string name;
    std::stop_token ended;
    std::function<void()> displace;
  };

  TopicLog log;
  Hub<Done> appended;  // Only news that there is more to read.
  std::map<std::string, const Reader*> cursors;
};

// The streams, views and topics, by name. They are fixed while the server runs.
class Catalog {
 public:
  // Restores each from the journal, and throws if that is damaged. `changed` is as for a stream.
  Catalog(ServerContext& context, const std::function<void()>& changed);

  // Records the configuration, and lets time pass.
  Task<> Start();

  // Each makes the next start as short as it can be.
  Task<> SaveNow();
  Task<> Close();

  // These throw if there is none.
  ServedStream& Stream(std::string_view name);
  std::shared_ptr<ServedView> View(std::string_view name) const;
  ServedTopic& Topic(std::string_view name);

  std::deque<ServedStream>& streams() { return streams_; }
  std::deque<ServedTopic>& topics() { return topics_; }

  // {streams: {name: {columns, durable}}, views: [name], topics: [name]}
  Json Describe() const;

  // Each stream's, by its name. In a cluster they are of all its parts, or only of this server's.
  Task<Json> Statistics(bool redacted, bool own_parts = false);

 private:
  void FindDroppedQueries();

  ServerContext& context_;
  std::deque<StreamGroup> groups_;
  std::deque<ConfiguredQuery> queries_;  // Of the views.
  std::vector<std::string> dropped_queries_;
  std::map<std::string, std::shared_ptr<ServedView>, std::less<>> views_;
  std::deque<ServedStream> streams_;
  std::deque<ServedTopic> topics_;
};

}  // namespace millrace

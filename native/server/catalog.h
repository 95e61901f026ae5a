#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "native/journal/topic_log.h"
#include "native/server/stream.h"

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

// The streams and topics, by name. They are fixed while the server runs.
class Catalog {
 public:
  // Restores each from the journal, and throws if that is damaged. `changed` is as for a stream.
  Catalog(ServerContext& context, const std::function<void()>& changed);

  // These throw if there is none.
  ServedStream& Stream(std::string_view name);
  ServedTopic& Topic(std::string_view name);

  std::deque<ServedStream>& streams() { return streams_; }
  std::deque<ServedTopic>& topics() { return topics_; }

  // {streams: {name: {columns, durable}}, topics: [name]}
  Json Describe() const;

  // Each stream's, by its name.
  Task<Json> Statistics(bool redacted);

 private:
  std::deque<ServedStream> streams_;
  std::deque<ServedTopic> topics_;
};

}  // namespace millrace

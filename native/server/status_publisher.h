#pragma once

#include <functional>
#include <memory>

#include "native/server/push.h"
#include "native/server/server_context.h"

namespace millrace {

// A value that is always pushed whole, such as the statistics. It is composed once for all its
// readers, and only while it has some. It belongs to the front loop.
class StatusPublisher {
 public:
  struct Update {
    uint64_t number = 0;  // A higher one is no older.
    Push push;
  };

  // `compose` gives the value as JSON.
  StatusPublisher(ServerContext& context, double interval_ms,
                  std::function<Task<std::string>()> compose);

  // An update follows, at most once in the interval.
  void Changed() const;

  // A fresh one, for a reader that has just come.
  Task<Update> Compose();

  const Hub<Update>& updates() const { return updates_; }
  double interval_ms() const { return interval_ms_; }

  // It has readers while someone holds one of these.
  std::shared_ptr<void> Read() const { return readers_; }

 private:
  Task<> Publish(Reply<Done> published);

  double interval_ms_;
  std::function<Task<std::string>()> compose_;
  std::shared_ptr<void> readers_ = std::make_shared<int>();
  uint64_t last_number_ = 0;
  Hub<Done> changes_;
  Hub<Update> updates_;
  Running<Done> publishing_;
};

}  // namespace millrace

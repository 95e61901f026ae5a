#pragma once

#include <memory>
#include <vector>

#include "native/server/alerts/alert_keeper.h"
#include "native/server/commands.h"
#include "native/server/ingest/sources.h"
#include "native/server/query/window_feeds.h"
#include "native/server/status_publisher.h"

namespace millrace {

// All that a server does apart from speaking HTTP. It belongs to the front loop.
class Services {
 public:
  // Restores what the journal holds, and takes the sources' ports. It throws if it cannot, having
  // written nothing.
  explicit Services(ServerContext& context);

  Task<> Start();

  // Stores what has been read, and closes the journal.
  Task<> Stop();

  // The events that raised them, as a JSON array.
  Task<std::string> RaisedAlerts();

  ServerContext& context() { return context_; }
  Catalog& catalog() { return catalog_; }
  Commands& commands() { return commands_; }
  WindowFeeds& windows() { return windows_; }
  StatusPublisher& status(bool redacted) { return redacted ? redacted_status_ : status_; }
  StatusPublisher& alerts() { return alerts_; }

 private:
  Task<std::string> ComposeStatus(bool redacted);
  Task<> KeepForgettingOldCommands(std::stop_token stop);
  Task<> KeepAskingPeers(std::stop_token stop);

  ServerContext& context_;
  StatusPublisher status_;
  StatusPublisher redacted_status_;
  StatusPublisher alerts_;
  Catalog catalog_;
  Commands commands_;
  WindowFeeds windows_;
  Sources sources_;
  std::vector<std::unique_ptr<AlertKeeper>> keepers_;
};

}  // namespace millrace

#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "native/journal/raised_alerts.h"
#include "native/server/catalog.h"

namespace millrace {

// Turns changes in one stream's alerts into events. What is raised is written in the same
// transaction as the events, so a restart neither repeats nor skips one.
class AlertKeeper {
 public:
  // Reads what was raised, and so must come before the journal has work. `changed` is called on
  // the front loop.
  AlertKeeper(ServerContext& context, ServedStream& stream, const ServedTopic& topic,
              std::function<void()> changed);

  // Runs on the stream's loop for as long as that does.
  Task<> Run();

 private:
  struct Finding {
    std::string window;
    Alerts::Event event;
  };

  Task<std::vector<Finding>> Look();
  Task<> LookAt(std::string window, std::vector<Finding>& findings);
  void Write(Database& database, const std::vector<Finding>& findings) const;

  ServerContext& context_;
  ServedStream& stream_;
  const ServedTopic& topic_;
  std::function<void()> changed_;
  RaisedAlerts raised_;
  std::optional<uint64_t> revision_seen_;
  std::map<std::string, double> stale_at_ms_;  // When the clock alone may change each window.
  absl::Status fault_;
};

}  // namespace millrace

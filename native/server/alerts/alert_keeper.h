#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "native/journal/raised_alerts.h"
#include "native/server/catalog.h"

namespace millrace {

// Turns changes in some alerts into events. What is raised is written in the same transaction as
// the events, so a restart neither repeats nor skips one.
class AlertKeeper {
 public:
  struct Outlet {
    ServerContext& context;
    const ServedTopic& topic;
    std::function<void()> changed;  // It is called on the front loop.
  };

  // These read what was raised, and so must come before the journal has work.
  static std::unique_ptr<AlertKeeper> OfWindows(Outlet outlet, ServedStream& stream);
  static std::unique_ptr<AlertKeeper> OfViews(const Outlet& outlet, const Catalog& catalog);

  virtual ~AlertKeeper() = default;

  void Start() {
    outlet_.context.StartJob(loop_, [this](std::stop_token stop) { return Run(std::move(stop)); });
  }

 protected:
  struct Finding {
    std::string place;  // The name of a window or view.
    Alerts::Event event;
  };

  using Reader = std::function<Task<Result>(ReadSpec)>;

  // Views are of no `stream`.
  AlertKeeper(Outlet outlet, std::string stream, Loop& loop);

  // `afresh` says that what the last look found has been lost.
  virtual Task<std::vector<Finding>> Look(bool afresh) = 0;

  // For those that are raised in a place that is no more.
  std::vector<Finding> FindRemoved(const std::function<bool(const std::string&)>& exists) const;
  Task<std::vector<Finding>> Compare(std::string place, Alerts alerts, Reader read);

  // Whether a change there has now lasted as long as it must, if it still holds.
  bool IsDue(const std::string& place) { return SteadyClockMs() >= waits_[place].due_ms; }

 private:
  struct Waits {
    Alerts::Pending pending;
    double due_ms = kInfinity;
  };

  Task<> Run(std::stop_token stop);
  void Write(Database& database, const std::vector<Finding>& findings) const;

  Outlet outlet_;
  std::string stream_;
  Loop& loop_;
  RaisedAlerts raised_;
  std::map<std::string, Waits> waits_;  // By place.
};

}  // namespace millrace

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/text/text.h"
#include "native/base/terminal_text.h"
#include "native/server/alerts/alert_keeper.h"

namespace millrace {
namespace {

// Those of all the configuration's views.
class ViewAlerts final : public AlertKeeper {
 public:
  ViewAlerts(const Outlet& outlet, const Catalog& catalog)
      : AlertKeeper(outlet, "", outlet.context.NextInputLoop()) {
    for (const ViewConfig& config : outlet.context.config().views)
      views_[config.spec.name] = {&config.alerts, catalog.View(config.spec.name)};
  }

 private:
  struct Watched {
    const Alerts* alerts = nullptr;
    std::shared_ptr<ServedView> view;
    uint64_t revision_seen = 0;
    absl::Status fault;
  };

  Task<std::vector<Finding>> Look(bool afresh) override {
    std::vector<Finding> findings =
        FindRemoved([&](const std::string& name) { return views_.contains(name); });
    for (auto& [name, watched] : views_) {
      const uint64_t revision = watched.view->Revision();
      if (std::exchange(watched.revision_seen, revision) == revision && !afresh && !IsDue(name))
        continue;
      const absl::Status fault = co_await Settled(LookAt(name, findings));
      if (std::exchange(watched.fault, fault) != fault && !fault.ok())
        Log(absl::StrCat("the alerts of ", Quoted(name), " cannot be checked: ", fault.message()));
    }
    co_return findings;
  }

  Task<> LookAt(std::string name, std::vector<Finding>& findings) {
    const Watched& watched = views_.at(name);
    const auto read = [&](ReadSpec reading) { return watched.view->Read(std::move(reading)); };
    std::ranges::move(co_await Compare(name, *watched.alerts, read), std::back_inserter(findings));
  }

  std::map<std::string, Watched> views_;
};

}  // namespace

std::unique_ptr<AlertKeeper> AlertKeeper::OfViews(const Outlet& outlet, const Catalog& catalog) {
  return std::make_unique<ViewAlerts>(outlet, catalog);
}

}  // namespace millrace

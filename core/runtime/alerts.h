#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/execution/result.h"
#include "core/planner/planner.h"

namespace millrace {

// Conditions on the rows of a window or a view. The host reads it, this finds what has changed, and
// the host records that.
class Alerts {
 public:
  // An alert's name, and a group's keys as a JSON object.
  using Subject = std::pair<std::string, std::string>;

  // Rows as JSON, by such keys.
  using Rows = std::map<std::string, std::string>;

  enum class Change : uint8_t {
    kRaised,
    kRecovered,  // The group is there, and no longer meets the condition.
    kLeft,       // The group has left the window.
    kRemoved,    // The alert is no longer defined.
  };

  struct Event {
    // {type, alert, group, row}, with a `reason` if it has cleared.
    Json ToJson() const;

    Subject subject;
    Change change;
    std::string row;  // As JSON; "null" if the group is gone.
  };

  // Since when each change that must last has been seen.
  using Pending = std::map<Subject, double>;

  // `definitions` is null or an object. Each member is a condition, or {when, for, clearAfter}.
  // They are checked against the window.
  static absl::StatusOr<Alerts> Create(const Json& definitions, const WindowSpec& window,
                                       const TableInfo& table);

  // Those of a view are checked only by reading it.
  static absl::StatusOr<Alerts> OfView(const Json& definitions, const ViewSpec& view);

  // For each alert, the reading that gives the groups which meet it.
  const std::map<std::string, ReadSpec>& readings() const { return readings_; }

  // How the results of those readings differ from `raised`, which must be sorted. A group that no
  // longer meets its alert is taken to have left.
  std::vector<Event> Compare(const std::map<std::string, Result>& meeting,
                             const std::vector<Subject>& raised) const;

  // Takes out of `events` those that have not yet lasted as long as their alerts ask. Returns when
  // the first of them will have. A change that is no longer among `events` must start again.
  double Debounce(std::vector<Event>& events, double now, Pending& pending) const;

  // Tells those that have in fact recovered, by a reading of the whole window.
  void FindRecovered(const Result& whole, std::vector<Event>& events) const;

 private:
  struct Delays {
    double raise_ms = 0;
    double clear_ms = 0;
  };

  static absl::StatusOr<Alerts> Parse(const Json& definitions, const Json& parameters);
  Rows ByGroup(const Result& result) const;

  std::map<std::string, ReadSpec> readings_;
  std::map<std::string, Delays> delays_;
  size_t keys_ = 0;
};

}  // namespace millrace

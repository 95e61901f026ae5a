#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/execution/window/window.h"

namespace millrace {

// Conditions on a window's rows. It finds what has changed, and the host records that.
class Alerts {
 public:
  // An alert's name, and a group's keys as a JSON object.
  using Subject = std::pair<std::string, std::string>;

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

  // `conditions` are checked against `window`.
  static absl::StatusOr<Alerts> Create(const std::vector<NamedText>& conditions, Window& window);

  bool empty() const { return readings_.empty(); }

  // Whether there may be changes although no row has come.
  bool follows_clock() const;

  // How the window at `now` differs from `raised`, which must be sorted.
  absl::StatusOr<std::vector<Event>> Compare(Window& window, const std::vector<Subject>& raised,
                                             double now) const;

 private:
  std::map<std::string, ReadSpec> readings_;
};

}  // namespace millrace

#pragma once

#include "core/runtime/alerts.h"
#include "core/runtime/stream_spec.h"

namespace millrace {

// A window as a server is given it: a window's options, and also `where` and `alerts`.
struct WindowDefinition {
  static absl::StatusOr<WindowDefinition> Parse(const Json& json, const StreamSpec& stream);

  // Whether two definitions gather the same totals.
  static bool GatherAlike(const Json& a, const Json& b);

  // Whether a window that is made from the rows kept lacks nothing that `earlier` could give it.
  // Each is known by a reading, and `earlier` may be null if it cannot be read.
  static bool IsRebuiltWhole(const ResultInfo& rebuilt, const ResultInfo* earlier);

  WindowSpec window;
  Alerts alerts;
};

}  // namespace millrace

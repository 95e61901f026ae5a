// The alerts that are now raised, each with the event that raised it. A view counts as a window of
// no stream.

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/runtime/alerts.h"
#include "native/journal/database.h"

namespace millrace {

// By window, and sorted.
using RaisedAlerts = std::map<std::string, std::vector<Alerts::Subject>>;

RaisedAlerts FindRaised(Database& database, std::string_view stream);

// Those events, as JSON texts.
std::vector<std::string> RaisingEvents(Database& database, std::string_view stream);

// Raises it with `event`, or clears it if that is null.
void RecordAlert(Database& database, std::string_view stream, std::string_view window,
                 const Alerts::Subject& subject, const Json& event);

}  // namespace millrace

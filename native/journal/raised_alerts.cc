#include "native/journal/raised_alerts.h"

namespace millrace {
namespace {

constexpr std::string_view kRaisedOfStream =
    "SELECT window_name, alert, keys, event FROM raised WHERE stream = ? ORDER BY 1, 2, 3";

}  // namespace

RaisedAlerts FindRaised(Database& database, std::string_view stream) {
  RaisedAlerts raised;
  for (Rows rows = database.Query(kRaisedOfStream, stream); rows.Next();)
    raised[rows.Text(0)].emplace_back(rows.Text(1), rows.Text(2));
  return raised;
}

std::vector<std::string> RaisingEvents(Database& database, std::string_view stream) {
  std::vector<std::string> events;
  for (Rows rows = database.Query(kRaisedOfStream, stream); rows.Next();)
    events.push_back(rows.Parsed(3).Write());
  return events;
}

void RecordAlert(Database& database, std::string_view stream, std::string_view window,
                 const Alerts::Subject& subject, const Json& event) {
  const auto& [alert, keys] = subject;
  if (event.is_null()) {
    database.Run("DELETE FROM raised WHERE (stream, window_name, alert, keys) = (?, ?, ?, ?)",
                 stream, window, alert, keys);
  } else {
    database.Run("REPLACE INTO raised VALUES (?, ?, ?, ?, ?)", stream, window, alert, keys, event);
  }
}

}  // namespace millrace

#include "core/runtime/live/window_definition.h"

#include <algorithm>
#include <utility>

#include "core/execution/expression/builtin_catalog.h"

namespace millrace {

absl::StatusOr<WindowDefinition> WindowDefinition::Parse(const Json& json,
                                                         const StreamSpec& stream) {
  MR_RETURN_IF_ERROR(stream.CheckCanHaveWindows());
  if (!json.is_object()) return BadOption("a window must be an object of options");
  const Json own = Json::Object({{"where", json["where"]}, {"alerts", json["alerts"]}});
  Options options(own, "a window");
  const std::optional<std::string> where = options.Text("where");
  const Json& alerts = options.Object("alerts");
  MR_RETURN_IF_ERROR(options.Finish());

  WindowDefinition definition;
  MR_ASSIGN_OR_RETURN(definition.window, WindowSpec::Parse(json.Without({"where", "alerts"})));
  if (where) definition.window.query.filters.push_back({*where, json["params"]});
  TableInfo table = stream.table();
  // Its time column is made when the window is.
  if (stream.is_open() && definition.window.time_column)
    table.schema.Add(*definition.window.time_column, Type::kDate).IgnoreError();
  MR_RETURN_IF_ERROR(PlanReading(definition.window, {}, table, BuiltinCatalog()).status());
  MR_ASSIGN_OR_RETURN(definition.alerts, Alerts::Create(alerts, definition.window, table));
  return definition;
}

bool WindowDefinition::GatherAlike(const Json& a, const Json& b) {
  const auto same = [&](const std::string& key) {
    return key == "alerts" || key == "idle" || a[key].Write() == b[key].Write();
  };
  return std::ranges::all_of(a.keys(), same) && std::ranges::all_of(b.keys(), same);
}

bool WindowDefinition::IsRebuiltWhole(const ResultInfo& rebuilt, const ResultInfo* earlier) {
  if (!rebuilt.partial) return true;
  if (earlier == nullptr) return false;
  return earlier->partial ? rebuilt.gap_end <= earlier->gap_end : rebuilt.gap_end < earlier->start;
}

}  // namespace millrace

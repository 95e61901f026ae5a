#include "core/runtime/window_definition.h"

#include <algorithm>
#include <utility>

namespace millrace {

absl::StatusOr<WindowDefinition> WindowDefinition::Parse(const Json& json,
                                                         const StreamSpec& stream) {
  if (!json.is_object()) return BadOption("a window must be an object of options");
  const Json own = Json::Object({{"where", json["where"]}, {"alerts", json["alerts"]}});
  Options options(own, "a window");
  const std::optional<std::string> where = options.Text("where");
  const std::vector<NamedText> conditions = options.NamedTexts("alerts");
  MR_RETURN_IF_ERROR(options.Finish());

  WindowDefinition definition{json.Without({"where", "alerts"})};
  if (Json filters = json["filters"].is_null() ? Json::Array() : json["filters"];
      where && filters.is_array()) {
    filters.Push(Json::Object({{"where", *where}, {"params", json["params"]}}));
    definition.options.Set("filters", std::move(filters));
  }
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<Window> window,
                      Window::Create(definition.options, stream.schema(), stream.time_column));
  MR_ASSIGN_OR_RETURN(definition.alerts, Alerts::Create(conditions, *window));
  return definition;
}

bool WindowDefinition::GatherAlike(const Json& a, const Json& b) {
  const auto same = [&](const std::string& key) {
    return key == "alerts" || a[key].Write() == b[key].Write();
  };
  return std::ranges::all_of(a.keys(), same) && std::ranges::all_of(b.keys(), same);
}

}  // namespace millrace

#include "core/runtime/alerts.h"

#include <algorithm>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "core/execution/expression/builtin_catalog.h"
#include "core/formats/common/output/text_encoder.h"

namespace millrace {

Json Alerts::Event::ToJson() const {
  constexpr std::string_view kReasons[] = {"", "recovered", "left", "removed"};
  Json json = Json::Object({{"type", change == Change::kRaised ? "raised" : "cleared"},
                            {"alert", subject.first},
                            {"group", Json::Parse(subject.second).value_or(Json())},
                            {"row", Json::Parse(row).value_or(Json())}});
  if (change != Change::kRaised) json.Add("reason", kReasons[static_cast<size_t>(change)]);
  return json;
}

absl::StatusOr<Alerts> Alerts::Create(const std::vector<NamedText>& conditions,
                                      const WindowSpec& window, const TableInfo& table) {
  Alerts alerts;
  alerts.keys_ = window.query.keys.size();
  for (const auto& [name, condition] : conditions) {
    const ReadSpec& read = alerts.readings_[name] = {{.having = condition}};
    const absl::StatusOr<QueryPlan> plan = PlanReading(window, read, table, BuiltinCatalog());
    MR_RETURN_IF_ERROR(Within(absl::StrCat("the alert ", Quoted(name)), plan.status()));
  }
  return alerts;
}

Alerts Alerts::OfView(const std::vector<NamedText>& conditions, const ViewSpec& view) {
  Alerts alerts;
  for (const auto& [name, condition] : conditions)
    alerts.readings_[name] = {{.having = condition}, view.sql.parameters};
  return alerts;
}

Alerts::Rows Alerts::ByGroup(const Result& result) const {
  std::vector<std::string> rows = JsonRows(result.schema, result.frame);
  Result keys;
  for (const uint32_t column :
       result.info.view ? result.info.view->group_columns : FirstColumns(keys_)) {
    keys.schema.Add(result.schema.names()[column], result.schema.types()[column]).IgnoreError();
    keys.frame.columns.push_back(result.frame.columns[column]);
  }
  std::vector<std::string> groups = JsonRows(keys.schema, keys.frame);
  groups.resize(rows.size(), "{}");
  Rows by_group;
  for (size_t i = 0; i < rows.size(); ++i) by_group[std::move(groups[i])] = std::move(rows[i]);
  return by_group;
}

std::vector<Alerts::Event> Alerts::Compare(const std::map<std::string, Result>& meeting,
                                           const std::vector<Subject>& raised) const {
  std::vector<Event> events;
  std::map<std::string, Rows> met;
  for (const auto& [name, result] : meeting) {
    for (const auto& [group, row] : met[name] = ByGroup(result)) {
      if (!std::ranges::binary_search(raised, Subject{name, group}))
        events.push_back({{name, group}, Change::kRaised, row});
    }
  }
  for (const Subject& subject : raised) {
    const auto alert = met.find(subject.first);
    if (alert == met.end() || !alert->second.contains(subject.second))
      events.push_back({subject, alert == met.end() ? Change::kRemoved : Change::kLeft, "null"});
  }
  return events;
}

void Alerts::FindRecovered(const Result& whole, std::vector<Event>& events) const {
  const Rows all = ByGroup(whole);
  for (Event& event : events) {
    const auto row = all.find(event.subject.second);
    if (event.change == Change::kLeft && row != all.end())
      event = {event.subject, Change::kRecovered, row->second};
  }
}

}  // namespace millrace

#include "core/runtime/alerts.h"

#include <algorithm>

#include "core/base/failure.h"
#include "core/base/options.h"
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

absl::StatusOr<Alerts> Alerts::Parse(const Json& definitions, const Json& parameters) {
  Alerts alerts;
  for (size_t i = 0; i < definitions.keys().size(); ++i) {
    const std::string& name = definitions.keys()[i];
    const Json& given = definitions.items()[i];
    const Json definition = given.is_object() ? given : Json::Object({{"when", given}});
    Options options(definition, "an alert");
    const std::optional<std::string> when = options.Text("when");
    if (!when) options.Refuse("when", "a condition");
    alerts.delays_[name] = {options.Duration("for", 0).value_or(0),
                            options.Duration("clearAfter", 0).value_or(0)};
    if (!options.Any("webhook").is_null())
      options.Refuse("webhook", "left out, since only the server's configuration can name one");
    MR_RETURN_IF_ERROR(Within(absl::StrCat("the alert ", Quoted(name)), options.Finish()));
    alerts.readings_[name] = {{.having = when}, parameters};
  }
  return alerts;
}

absl::StatusOr<Alerts> Alerts::Create(const Json& definitions, const WindowSpec& window,
                                      const TableInfo& table) {
  MR_ASSIGN_OR_RETURN(Alerts alerts, Parse(definitions, {}));
  alerts.keys_ = window.query.keys.size();
  for (const auto& [name, read] : alerts.readings_) {
    const absl::StatusOr<QueryPlan> plan = PlanReading(window, read, table, BuiltinCatalog());
    MR_RETURN_IF_ERROR(Within(absl::StrCat("the alert ", Quoted(name)), plan.status()));
  }
  return alerts;
}

absl::StatusOr<Alerts> Alerts::OfView(const Json& definitions, const ViewSpec& view) {
  return Parse(definitions, view.sql.parameters);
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

double Alerts::Debounce(std::vector<Event>& events, double now, Pending& pending) const {
  const Pending earlier = std::exchange(pending, {});
  double next_due = kInfinity;
  std::erase_if(events, [&](const Event& event) {
    if (event.change == Change::kRemoved) return false;
    const Delays& delays = delays_.at(event.subject.first);
    const auto seen = earlier.find(event.subject);
    const double since = seen != earlier.end() ? seen->second : now;
    const double due =
        since + (event.change == Change::kRaised ? delays.raise_ms : delays.clear_ms);
    if (due <= now) return false;
    pending[event.subject] = since;
    next_due = std::min(next_due, due);
    return true;
  });
  return next_due;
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

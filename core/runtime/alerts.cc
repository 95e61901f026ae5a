#include "core/runtime/alerts.h"

#include <algorithm>

#include "core/base/failure.h"
#include "core/base/text/text.h"
#include "core/formats/common/output/text_encoder.h"

namespace millrace {
namespace {

using RowsByGroup = std::map<std::string, std::string>;

absl::StatusOr<RowsByGroup> ReadByGroup(Window& window, const ReadSpec& read, double now) {
  MR_ASSIGN_OR_RETURN(const Result result, window.Read(read, now));
  std::vector<std::string> rows = JsonRows(result.schema, result.frame);
  std::vector<std::string> groups =
      JsonRows(result.schema, result.frame, window.spec().aggregation.keys.size());
  RowsByGroup by_group;
  for (size_t i = 0; i < rows.size(); ++i) by_group[std::move(groups[i])] = std::move(rows[i]);
  return by_group;
}

}  // namespace

Json Alerts::Event::ToJson() const {
  constexpr std::string_view kReasons[] = {"", "recovered", "left", "removed"};
  Json json = Json::Object({{"type", change == Change::kRaised ? "raised" : "cleared"},
                            {"alert", subject.first},
                            {"group", Json::Parse(subject.second).value_or(Json())},
                            {"row", Json::Parse(row).value_or(Json())}});
  if (change != Change::kRaised) json.Add("reason", kReasons[static_cast<size_t>(change)]);
  return json;
}

absl::StatusOr<Alerts> Alerts::Create(const std::vector<NamedText>& conditions, Window& window) {
  Alerts alerts;
  for (const auto& [name, condition] : conditions) {
    absl::StatusOr<ReadSpec> read =
        ReadSpec::Parse(Json::Object({{"having", condition}}), window.spec());
    MR_RETURN_IF_ERROR(Within(absl::StrCat("the alert ", Quoted(name)),
                              read.ok() ? window.Read(*read, 0).status() : read.status()));
    alerts.readings_[name] = *std::move(read);
  }
  return alerts;
}

bool Alerts::follows_clock() const {
  return std::ranges::any_of(readings_,
                             [](const auto& entry) { return entry.second.follows_clock; });
}

absl::StatusOr<std::vector<Alerts::Event>> Alerts::Compare(Window& window,
                                                           const std::vector<Subject>& raised,
                                                           double now) const {
  std::vector<Event> events;
  std::map<std::string, RowsByGroup> meeting;
  for (const auto& [name, read] : readings_) {
    MR_ASSIGN_OR_RETURN(meeting[name], ReadByGroup(window, read, now));
    for (const auto& [group, row] : meeting[name]) {
      if (!std::ranges::binary_search(raised, Subject{name, group}))
        events.push_back({{name, group}, Change::kRaised, row});
    }
  }

  std::optional<RowsByGroup> all;
  for (const Subject& subject : raised) {
    const auto alert = meeting.find(subject.first);
    if (alert == meeting.end()) {
      events.push_back({subject, Change::kRemoved, "null"});
    } else if (!alert->second.contains(subject.second)) {
      if (!all) {
        MR_ASSIGN_OR_RETURN(all, ReadByGroup(window, {}, now));
      }
      const auto row = all->find(subject.second);
      events.push_back(row != all->end() ? Event{subject, Change::kRecovered, row->second}
                                         : Event{subject, Change::kLeft, "null"});
    }
  }
  return events;
}

}  // namespace millrace

#include "native/cli/input/input_plan.h"

#include <algorithm>
#include <utility>

#include "core/execution/expression/builtin_catalog.h"
#include "native/cli/format_flags.h"

namespace millrace {
namespace {

// A date cannot tell one nanosecond from the next, so as a key the time is read again, as text.
Json DedupOptions(const InputPlan& plan, Json& columns) {
  std::vector<std::string> key = plan.options.dedup;
  for (std::string& name : key) {
    if (name != plan.options.time || plan.flags.wants_all_columns) continue;
    const Json path = columns[name]["path"].is_null() ? Json(name) : columns[name]["path"];
    columns.Add(name += " as written", Json::Object({{"type", "text"}, {"path", path}}));
  }
  return Json::Object({{"key", Json::Array(key)}, {"last", plan.options.dedup_last}});
}

}  // namespace

absl::StatusOr<InputPlan> InputPlan::Create(const QueryOptions& options, const QueryFlags& flags,
                                            Typing typing, const Json& more) {
  // Without `rows`, a record that has none of the named fields is a row like any other.
  InputPlan plan{options, flags, nullptr, {.ignores_unmatched = !options.rows}};
  MR_ASSIGN_OR_RETURN(const FormatOptions format, ReadFormatFlags(options));
  MR_ASSIGN_OR_RETURN(Json columns, GivenColumns(options));
  // One that is not used still holds its place, where there is no header.
  for (const std::string& name : std::vector(columns.keys())) {
    if (!flags.wants_all_columns && !plan.Uses(name)) columns.Set(name, "text");
  }
  // Events show their names only to a column that is there from the start.
  if (plan.Uses(kEventNamePath) && columns[kEventNamePath].is_null())
    columns.Add(kEventNamePath, "category");
  // Rows need a column even if they are only counted.
  if (!flags.wants_all_columns && flags.uses.empty())
    columns.Add("", Json::Object({{"type", "category"}, {"path", R"(["\u0000"])"}}));

  Json stream = format.ToJson();
  for (size_t i = 0; i < more.keys().size(); ++i) stream.Add(more.keys()[i], more.items()[i]);
  stream.Add("infer", true);
  if (more["key"].is_null()) stream.Add("keepRows", 0);
  if (options.time) stream.Add("timeColumn", *options.time);
  if (!options.dedup.empty()) stream.Add("dedup", DedupOptions(plan, columns));
  stream.Add("columns", std::move(columns));

  // A row that is dropped must still move a window's time, and be remembered by --dedup.
  plan.decoding.keeps_filtered = typing == Typing::kLive || !options.dedup.empty();
  if (options.where) stream.Add("where", *options.where);
  stream.Add("timeZone", options.time_zone);
  if (!plan.decoding.keeps_filtered) plan.flags.query.filters.clear();

  MR_ASSIGN_OR_RETURN(StreamSpec spec,
                      StreamSpec::Parse(stream, {typing, flags.wants_all_columns, flags.uses}));
  plan.inferrer = std::make_shared<SchemaInferrer>(*spec.first_inferrer);
  plan.spec = std::make_shared<StreamSpec>(std::move(spec));
  return plan;
}

InputPlan::Planner InputPlan::PlannerOf(QuerySpec query) const {
  return [query = std::move(query), inferrer = inferrer](const TableInfo& table) {
    QuerySpec whole = query;
    if (!whole.groups() && whole.select.empty()) whole.select = inferrer->ListedColumns();
    return PlanQuery(whole, table, BuiltinCatalog());
  };
}

bool InputPlan::Uses(std::string_view name) const {
  return std::ranges::find(flags.uses, name, &NameUse::name) != flags.uses.end();
}

}  // namespace millrace

#include "core/planner/query_spec.h"

#include <cmath>

#include "core/base/time/calendar.h"
#include "core/parser/expression/parsed_expression.h"

namespace millrace {
namespace {

absl::StatusOr<std::vector<FilterSpec>> ReadFilters(const Json& clauses) {
  if (!clauses.is_null() && !clauses.is_array())
    return BadOption("'filters' must be an array of { where, params }");
  std::vector<FilterSpec> filters;
  for (const Json& given : clauses.items()) {
    if (!given["where"].is_string()) return BadOption("a filter must be an expression in a string");
    filters.push_back({given["where"].text(), given["params"]});
  }
  return filters;
}

void ReadGroups(Options& options, QuerySpec& spec) {
  if (options.Any("by").is_object()) {
    spec.keys = options.NamedTexts("by");
  } else {
    for (const std::string& name : options.Texts("by"))
      spec.keys.push_back({name, NameAsExpression(name)});
  }
  spec.aggregates = options.NamedTexts("agg");
  if (!spec.groups()) options.Refuse("agg", "an object such as { n: 'count()' }");
}

ResultModifiers ReadModifiers(Options& options, bool groups) {
  return {.having = groups ? options.Text("having") : std::nullopt,
          .sort = options.Texts("sort"),
          .limit = options.Count("limit").value_or(kNoLimit)};
}

}  // namespace

double RoundSliceLength(double last) {
  constexpr double kUsualSlices = 60;
  constexpr double kMostSlices = 600;
  constexpr double kLengths[] = {kDayMs,
                                 12 * kHourMs,
                                 6 * kHourMs,
                                 3 * kHourMs,
                                 2 * kHourMs,
                                 kHourMs,
                                 30 * kMinuteMs,
                                 15 * kMinuteMs,
                                 10 * kMinuteMs,
                                 5 * kMinuteMs,
                                 2 * kMinuteMs,
                                 kMinuteMs,
                                 30 * kSecondMs,
                                 15 * kSecondMs,
                                 10 * kSecondMs,
                                 5 * kSecondMs,
                                 2 * kSecondMs,
                                 kSecondMs,
                                 500,
                                 200,
                                 100,
                                 50,
                                 20,
                                 10,
                                 5,
                                 2,
                                 1};
  std::optional<double> longest;
  for (const double length : kLengths) {
    if (last / length < kUsualSlices) continue;
    if (longest && last / length > kMostSlices) break;
    if (std::fmod(last, length) == 0) return length;
    longest = longest.value_or(length);
  }
  return longest.value_or(1);
}

absl::StatusOr<QuerySpec> QuerySpec::Parse(const Json& json) {
  Options options(json, "a query");
  QuerySpec spec;
  MR_ASSIGN_OR_RETURN(spec.filters, ReadFilters(options.Any("filters")));
  const bool groups = !json["agg"].is_null() || !json["by"].is_null();
  if (groups) {
    ReadGroups(options, spec);
  } else {
    spec.select = options.Texts("select");
  }
  spec.parameters = options.Object("params");
  spec.zone = options.Zone("timeZone");
  spec.modifiers = ReadModifiers(options, groups);
  MR_RETURN_IF_ERROR(options.Finish());
  return spec;
}

absl::StatusOr<WindowSpec> WindowSpec::Parse(const Json& json) {
  Options options(json, "a window");
  WindowSpec spec;
  ReadGroups(options, spec.query);
  spec.query.parameters = options.Object("params");
  MR_ASSIGN_OR_RETURN(spec.query.filters, ReadFilters(options.Any("filters")));
  spec.query.zone = options.Zone("timeZone");
  const std::optional<TimeGrid> every = ReadEvery(options, "every", spec.query.zone);
  const std::optional<double> last = options.Duration("last");
  spec.time_column = options.Text("timeColumn");
  spec.idle = ReadIdle(options, "idle");
  spec.max_groups = options.Count("maxGroups", 1).value_or(kNoLimit);
  MR_RETURN_IF_ERROR(options.Finish());
  MR_RETURN_IF_ERROR(spec.SetLengths(every, last));
  return spec;
}

std::optional<double> WindowSpec::ReadIdle(Options& options, std::string_view name) {
  const Json& given = options.Any(name);
  return given.is_bool() && !given.is_true() ? kInfinity : options.Duration(name);
}

std::optional<TimeGrid> WindowSpec::ReadEvery(Options& options, std::string_view name,
                                              const TimeZone& zone) {
  const std::optional<double> ms = options.Duration(name);
  if (!ms) return std::nullopt;
  const Json& given = options.Any(name);
  if (!given.is_string()) return TimeGrid::Every(*ms, zone);
  const std::optional<TimeGrid> grid = TimeGrid::Parse(given.text(), zone);
  if (!grid) options.Refuse(name, "a whole number of months");
  return grid;
}

absl::Status WindowSpec::SetLengths(std::optional<TimeGrid> every, std::optional<double> last) {
  if (!every && !last) return absl::OkStatus();
  if (!last) {
    return BadOption(
        "a window needs both 'every' and 'last', or only 'last', or neither for a running total");
  }
  if (!every) every = TimeGrid::Every(RoundSliceLength(*last), query.zone);
  const double slices = std::ceil(*last / every->every);
  if (slices > kMaxWindowSlices) {
    return LimitExceeded("the window has ", static_cast<int64_t>(slices),
                         " slices, past the limit of 100,000; raise 'every'");
  }
  slicing = {*every, static_cast<int64_t>(slices)};
  return absl::OkStatus();
}

absl::StatusOr<ReadSpec> ReadSpec::Parse(const Json& json) {
  Options options(json, "a window's reading");
  ReadSpec spec{ReadModifiers(options, /*groups=*/true)};
  spec.slices = {.series = options.Flag("series").value_or(false),
                 .fill = options.Flag("fill").value_or(false),
                 .complete = options.Flag("complete").value_or(false)};
  spec.parameters = options.Object("params");
  MR_RETURN_IF_ERROR(options.Finish());
  if (spec.slices.fill && !spec.slices.series)
    return BadOption("'fill' adds empty slices to a series; set 'series' too");
  return spec;
}

absl::StatusOr<ViewSpec> ViewSpec::Parse(std::string text, const Json& options) {
  Options reader(options, "a view");
  ViewSpec spec = Read(std::move(text), reader);
  spec.name = reader.Text("name").value_or("");
  MR_RETURN_IF_ERROR(reader.Finish());
  return spec;
}

ViewSpec ViewSpec::Read(std::string text, Options& options) {
  return {.sql = {std::move(text), options.Object("params"), options.Zone("timeZone")},
          .keep_windows = options.Count("keepWindows", 1).value_or(kDefaultKeptWindows)};
}

absl::StatusOr<ReadSpec> ReadSpec::ParseForView(const Json& json) {
  Options options(json, "a view's reading");
  ReadSpec spec{ReadModifiers(options, /*groups=*/true), options.Object("params")};
  MR_RETURN_IF_ERROR(options.Finish());
  return spec;
}

absl::StatusOr<SqlSpec> SqlSpec::Parse(std::string text, const Json& options) {
  Options reader(options, "SQL");
  SqlSpec spec{std::move(text), reader.Object("params"), reader.Zone("timeZone")};
  MR_RETURN_IF_ERROR(reader.Finish());
  return spec;
}

absl::StatusOr<SnapshotSpec> SnapshotSpec::Parse(const Json& json) {
  Options options(json, "derive");
  SnapshotSpec spec{options.NamedTexts("columns"), options.Object("params"),
                    options.Zone("timeZone"), options.Count("newest").value_or(kNoLimit)};
  MR_RETURN_IF_ERROR(options.Finish());
  return spec;
}

}  // namespace millrace

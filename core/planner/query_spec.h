// What the query calls, windows and the command line's flags ask for, before any name is looked up.
// Each Parse() takes the options as users write them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/limits.h"
#include "core/base/options.h"
#include "core/planner/slicing.h"

namespace millrace {

inline constexpr uint64_t kNoLimit = UINT64_MAX;

// One condition of a view, with its own parameters.
struct FilterSpec {
  std::string where;
  Json parameters;
  MR_FIELDS(where, parameters)
};

// Which rows or groups to give, in what order.
struct ResultModifiers {
  std::optional<std::string> having;
  std::vector<std::string> sort;  // Each is a name, after a "-" if it is to descend.
  uint64_t limit = kNoLimit;
  MR_FIELDS(having, sort, limit)
};

// With keys or aggregates it gives groups, and otherwise rows of the `select` columns.
struct QuerySpec {
  static absl::StatusOr<QuerySpec> Parse(const Json& json);

  bool groups() const { return !keys.empty() || !aggregates.empty(); }

  std::vector<FilterSpec> filters;
  std::vector<NamedText> keys;
  std::vector<NamedText> aggregates;
  std::vector<std::string> select;  // Empty for all.
  std::vector<NamedText> computed;  // Names among those that stand for expressions.
  ResultModifiers modifiers;
  Json parameters;
  TimeZone zone;
};

// The longest round length that gives sixty slices or more. A somewhat shorter one is better, if it
// makes up `last` exactly.
double RoundSliceLength(double last);

struct WindowSpec {
  static absl::StatusOr<WindowSpec> Parse(const Json& json);

  // Sets `slicing`. With neither length it is a running total,
  // and `every` is a round one by default.
  absl::Status SetLengths(std::optional<TimeGrid> every, std::optional<double> last);
  static std::optional<TimeGrid> ReadEvery(Options& options, std::string_view name,
                                           const TimeZone& zone);

  // Reads `idle`, which is a duration or false.
  static std::optional<double> ReadIdle(Options& options, std::string_view name);

  QuerySpec query;  // It groups, and has no modifiers.
  std::optional<std::string> time_column;
  Slicing slicing;
  std::optional<double> idle;  // Infinite if turned off.
  uint64_t max_groups = kNoLimit;
};

// Which slices one reading of a window gives, and how.
struct SliceSelection {
  bool series = false;         // A row for each slice and group.
  bool fill = false;           // Even for those that had no rows.
  bool complete = false;       // Without the newest slice.
  int64_t newest = INT64_MAX;  // At most this many.
};

struct ReadSpec {
  static absl::StatusOr<ReadSpec> Parse(const Json& json);
  static absl::StatusOr<ReadSpec> ParseForView(const Json& json);

  ResultModifiers modifiers;
  Json parameters;  // These override the window's.
  SliceSelection slices;
  std::string time_name = "t";  // Of a series' first column.
  MR_FIELDS(modifiers, parameters, slices, time_name)
};

// A statement of SQL, and what goes with it.
struct SqlSpec {
  static absl::StatusOr<SqlSpec> Parse(std::string text, const Json& options);

  std::string text;
  Json parameters;
  TimeZone zone;
  MR_FIELDS(text, parameters, zone)
};

struct ViewSpec {
  static absl::StatusOr<ViewSpec> Parse(std::string text, const Json& options);

  // All but its name, for a host that has options of its own.
  static ViewSpec Read(std::string text, Options& options);

  std::string name;
  SqlSpec sql;
  uint64_t keep_windows = kDefaultKeptWindows;
  MR_FIELDS(name, sql, keep_windows)
};

// How a snapshot differs from its source. A column may use those before it.
struct SnapshotSpec {
  static absl::StatusOr<SnapshotSpec> Parse(const Json& json);

  std::vector<NamedText> columns;
  Json parameters;
  TimeZone zone;
  uint64_t newest = kNoLimit;
};

}  // namespace millrace

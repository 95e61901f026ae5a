#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/planner/name_uses.h"
#include "core/planner/query_spec.h"
#include "native/cli/query_options.h"

namespace millrace {

// What the arguments ask, worked out before any input has been seen.
struct QueryFlags {
  static absl::StatusOr<QueryFlags> FromOptions(const QueryOptions& options);

  QuerySpec query;

  // The fields of the input that it names, once for each use.
  std::vector<NameUse> uses;

  bool aggregates = false;

  // It prints rows, and does not say which columns.
  bool wants_all_columns = false;

  // It prints rows in the order of the input, and so can as they come.
  bool streams_rows = false;

  // Optional. It adds to a fault about a field the place where that is named.
  std::function<absl::Status(std::string_view name, const absl::Status& fault)> place_fault;
};

}  // namespace millrace

#pragma once

#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/planner/name_uses.h"
#include "native/cli/query_options.h"

namespace millrace {

// What the arguments ask, worked out before any input has been seen.
struct QuerySpec {
  static absl::StatusOr<QuerySpec> FromOptions(const QueryOptions& options);

  // As Query::Create() takes it.
  Json query = Json::Object();

  // The fields of the input that it names, once for each use.
  std::vector<NameUse> uses;

  bool aggregates = false;

  // It prints rows, and does not say which columns.
  bool wants_all_columns = false;

  // It prints rows in the order of the input, and so can as they come.
  bool streams_rows = false;
};

}  // namespace millrace

#pragma once

#include <string>
#include <string_view>

#include "core/base/json.h"

namespace millrace::sql {

// Rewrites a query so that it sees only some of its tables' rows. `tables` has a Narrowing of
// web/ui/sql/outline.ts by each table's name, in any case.
absl::StatusOr<std::string> Narrow(std::string_view text, const Json& tables);

}  // namespace millrace::sql

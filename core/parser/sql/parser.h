#pragma once

#include <string_view>

#include "core/base/status.h"
#include "core/parser/sql/syntax.h"

namespace millrace::sql {

// One SELECT of DuckDB's dialect. Each fault has its place, as InSql() gives it: a mistake is a bad
// expression, what Millrace lacks is Unsupported, and what is too long or deep is LimitExceeded.
absl::StatusOr<Statement> Parse(std::string_view source);

}  // namespace millrace::sql

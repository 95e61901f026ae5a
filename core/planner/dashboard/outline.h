// What a dashboard must know of a query, from its text alone.

#pragma once

#include <string_view>

#include "core/base/json.h"

namespace millrace::sql {

// web/ui/sql/outline.ts describes the result.
absl::StatusOr<Json> Outline(std::string_view text);

}  // namespace millrace::sql

#pragma once

#include <vector>

#include "core/planner/sql/relation.h"

namespace millrace::sql {

// `sides` are the terms of `query`, already bound.
Relation BindUnion(Context& context, const Query& query, std::vector<Relation> sides);

}  // namespace millrace::sql

// From a statement of SQL to the plan of a view, or of a stream from a query.

#pragma once

#include "core/planner/live/live_plan.h"
#include "core/planner/sql/sql_planner.h"

namespace millrace::sql {

enum class Purpose : uint8_t { kView, kStream };

// It refuses a stream whose rows are never final, and a view that must be run again over streams
// which keep no rows. The plan's inputs are the catalog's tables.
absl::StatusOr<LivePlan> PlanLive(const Statement& statement, const SqlSpec& spec,
                                  const Catalog& catalog, Purpose purpose,
                                  const FunctionCatalog& functions);

// Adds to the plan of an EXPLAIN how its query would be kept as a view.
void ExplainView(const Statement& statement, const SqlSpec& spec, const Catalog& catalog,
                 const FunctionCatalog& functions, QueryPlan& explanation);

// Applies a reading's options to a view's result. Its `having` is a condition in SQL.
absl::StatusOr<QueryPlan> ModifyResult(QueryPlan plan, const ReadSpec& read, double now,
                                       const FunctionCatalog& functions);

}  // namespace millrace::sql

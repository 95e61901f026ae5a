// Questions put to one executor or window, with no engine around them.

#pragma once

#include <memory>
#include <string>
#include <utility>

#include "core/execution/expression/builtin_catalog.h"
#include "core/execution/query_executor.h"
#include "core/planner/planner.h"
#include "core/runtime/agreed_time.h"

namespace millrace {

using SharedPlan = std::shared_ptr<const QueryPlan>;

inline absl::StatusOr<SharedPlan> PlanOfQuery(const Json& options, const TableInfo& table) {
  MR_ASSIGN_OR_RETURN(const QuerySpec spec, QuerySpec::Parse(options));
  MR_ASSIGN_OR_RETURN(QueryPlan plan, PlanQuery(spec, table, BuiltinCatalog()));
  return std::make_shared<QueryPlan>(std::move(plan));
}

inline SharedPlan PlanOfReading(const Json& window, const TableInfo& table,
                                const ReadSpec& read = {}) {
  return std::make_shared<QueryPlan>(
      PlanReading(WindowSpec::Parse(window).value(), read, table, BuiltinCatalog()).value());
}

inline void AddRows(QueryExecutor& executor, const RecordBatch& rows, uint64_t ordinal = 0) {
  rows.ForEachBatch([&](Batch batch) {
    batch.ordinal = ordinal + batch.offset;
    executor.Add(batch, Mask::All(batch.size));
  });
}

inline void AddRows(Window& window, const RecordBatch& rows, size_t time_column,
                    AgreedTime& agreed) {
  rows.ForEachBatch([&](Batch batch) {
    batch.ordinal = agreed.rows;
    window.Add(batch, Mask::All(batch.size),
               agreed.Observe(batch.numbers(time_column), batch.ordinal, 0, kInfinity));
    window.StandAt(agreed.time, agreed.Settled());
  });
}

inline absl::StatusOr<Result> MergeAndFinish(QueryExecutor& executor,
                                             const std::vector<std::string>& partials) {
  MR_RETURN_IF_ERROR(executor.TakePartials(1).status());
  MR_RETURN_IF_ERROR(executor.Merge(partials));
  return executor.Finish();
}

}  // namespace millrace

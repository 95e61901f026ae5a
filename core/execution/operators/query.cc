#include "core/execution/operators/query.h"

#include <utility>

#include "core/base/options.h"
#include "core/execution/operators/aggregate_query.h"
#include "core/execution/operators/row_query.h"

namespace millrace {

absl::StatusOr<std::unique_ptr<Query>> Query::Create(const Json& spec, const Schema& schema,
                                                     std::optional<size_t> time_column) {
  Options options(spec, "a query");
  MR_ASSIGN_OR_RETURN(Filter filter, Filter::Create(options.Any("filters"), schema));
  const bool aggregates = !spec["agg"].is_null() || !spec["by"].is_null();
  MR_ASSIGN_OR_RETURN(std::unique_ptr<Query> query,
                      aggregates ? CreateAggregateQuery(options, schema, time_column)
                                 : CreateRowQuery(options, schema));
  query->filter_ = std::move(filter);
  return query;
}

absl::StatusOr<std::string> Query::TakePartial() {
  MR_RETURN_IF_ERROR(filter_.fault());
  if (MemoryBytes() > kMaxPartialBytes)
    return LimitExceeded("a query's groups or rows pass the limit of 4 GiB a worker");
  WireWriter out = StartPartial();
  MR_RETURN_IF_ERROR(SaveAndReset(out));
  return std::move(out).Take();
}

absl::StatusOr<Result> Query::TakeResult() {
  MR_ASSIGN_OR_RETURN(const std::string partial, TakePartial());
  const std::string_view view = partial;
  return Finish({&view, 1});
}

}  // namespace millrace

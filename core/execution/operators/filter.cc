#include "core/execution/operators/filter.h"

#include <algorithm>

namespace millrace {

absl::StatusOr<Filter> Filter::Create(const Json& clauses, const Schema& schema) {
  if (!clauses.is_null() && !clauses.is_array())
    return BadOption("'filters' must be an array of { where, params }");
  Filter filter;

  for (const Json& given : clauses.items()) {
    if (!given["where"].is_string()) return BadOption("a filter must be an expression in a string");
    Clause& clause = filter.clauses_.emplace_back();
    clause.environment = std::make_unique<Environment>(given["params"]);
    MR_ASSIGN_OR_RETURN(clause.condition,
                        CompileCondition(given["where"].text(), schema, *clause.environment));
  }
  return filter;
}

Mask Filter::Apply(const Batch& batch, Mask rows) const {
  for (const Clause& clause : clauses_) {
    if (!rows.Empty()) rows &= clause.condition->Test(batch);
  }
  return rows;
}

bool Filter::MayMatch(const Columns& block) const {
  return std::ranges::all_of(
      clauses_, [&](const Clause& clause) { return clause.condition->MayHold(block); });
}

absl::Status Filter::fault() const {
  absl::Status fault;
  for (const Clause& clause : clauses_) fault.Update(clause.environment->fault);
  return fault;
}

}  // namespace millrace

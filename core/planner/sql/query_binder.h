#pragma once

#include "core/planner/sql/expression_binder.h"

namespace millrace::sql {

// The scope of the result has its columns in order, each of which is a column of the plan. Their
// names may repeat.
Relation BindQuery(Context& context, const Query& query, const NamedQueries& outer);

// A table, a subquery, a join or a window over one of those. It has no limit that is yet to apply.
Relation BindTable(Context& context, const TableReference& table, const NamedQueries& named);

// The part of that for tumble, hop, session and recent.
Relation BindTableFunction(Context& context, const TableReference& call, const NamedQueries& named);

// For a result whose every column is needed, even those that only a star stood for.
void WantAllColumns(Context& context, const Scope& result);

// Gives each later column of one name a number, as DuckDB does.
void MakeNamesUnique(Scope& scope);

// A query whose plan has been rewritten, and whose columns still have numbers of their own.
struct BoundStatement {
  LogicalPlan plan;
  std::vector<std::string> names;
  std::vector<Type> types;
  std::vector<Schema::Trait> traits;
};

// With `keeps_epochs`, a time that was written as a number is given as a stream would hold it.
absl::StatusOr<BoundStatement> BindStatement(Context& context, const Statement& statement,
                                             bool keeps_epochs = false);

}  // namespace millrace::sql

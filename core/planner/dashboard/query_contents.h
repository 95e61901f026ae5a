#pragma once

#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/parser/sql/syntax.h"

namespace millrace::sql {

// Visits `expression` and all within it, but does not go into a subquery.
void ForEachPart(const Expression& expression, absl::FunctionRef<void(const Expression&)> visit);

// A table of the catalog, where a query reads it.
struct TableRead {
  const TableReference* name;
  const TableReference* outermost;  // That, or the window of time that is directly over it.
  bool leads = true;                // It is not on the right of a join.
};

// What all the levels of a query have. It points into the query.
struct QueryContents {
  explicit QueryContents(const Query& query) { Add(query, {}); }

  std::vector<TableRead> reads;
  std::vector<const Expression*> calls;
  bool has_outer_join = false;

 private:
  // The names of WITH that are in force.
  using Defined = std::vector<std::string_view>;

  void Add(const Query& query, Defined defined);
  void Add(const Select& select, const Defined& defined);
  void Add(const TableReference& table, const Defined& defined);
  void Add(const Expression& expression, const Defined& defined);
};

}  // namespace millrace::sql

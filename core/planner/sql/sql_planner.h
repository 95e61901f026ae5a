// From a statement of SQL to an optimised plan.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/parser/sql/syntax.h"
#include "core/planner/name_uses.h"
#include "core/planner/planner.h"

namespace millrace::sql {

struct Catalog {
  struct Table {
    std::string name;
    TableInfo info;
  };

  std::vector<Table> tables;             // A plan's scans go by their places here.
  std::vector<std::string> other_names;  // Only to suggest from.
};

// Each fault has its place in the text. `now` is what now() gives.
absl::StatusOr<QueryPlan> Plan(const Statement& statement, const SqlSpec& spec,
                               const Catalog& catalog, double now,
                               const FunctionCatalog& functions);

// What a statement asks of one table's fields.
struct TableUse {
  bool is_read = false;
  bool wants_all_columns = false;
  std::vector<NameUse> uses;
  std::map<std::string, size_t, std::less<>> places;  // Where each field not yet seen is named.
};

// For tables that are yet to be read, so that their columns have no types. A name that nothing has
// is taken for a field of the table whose schema is open, if there is just one that it could be of.
absl::StatusOr<std::vector<TableUse>> FindTableUses(const Statement& statement, const SqlSpec& spec,
                                                    Catalog catalog,
                                                    const FunctionCatalog& functions);

struct FunctionInfo {
  std::string name;
  std::string_view kind;
  std::string arguments;
  std::string older_name;  // In the expression language, if it has the like.
};

// One that only expressions have comes last, with no name.
std::vector<FunctionInfo> ListFunctions(const FunctionCatalog& functions);

}  // namespace millrace::sql

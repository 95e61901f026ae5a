// What a question asks of each field that it names, which shows before any of them has a type.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/formats/common/inference/column_choice.h"
#include "core/planner/catalog.h"
#include "core/planner/query_spec.h"

namespace millrace {

struct NameUse {
  std::string name;
  ColumnNeed need;
};

// Of a column that holds the time, and of one that is only matched whole.
inline NameUse AsTime(std::string name) {
  return {std::move(name), {.type = Type::kDate, .verbatim = false}};
}
inline NameUse AsKey(std::string name) { return {std::move(name), {.matched = true}}; }

// One for each use of a field of the input. It fails if an expression does not parse.
absl::StatusOr<std::vector<NameUse>> FindNameUses(const QuerySpec& query,
                                                  const FunctionCatalog& functions);

}  // namespace millrace

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/planner/catalog.h"
#include "core/vector/schema.h"

namespace millrace {

struct NameUse {
  std::string name;
  std::optional<Type> type;  // What its surroundings need, if they say.
  bool in_aggregate = false;
  bool sorts = false;
  bool bare = false;  // It is only shown or matched whole, as a key is.
};

// Appends each name in `syntax`, which as a whole should be of type `expected`.
// This lets a column be typed before any of its values have been seen.
void FindNameUses(const ParsedExpression& syntax, std::optional<Type> expected,
                  const FunctionCatalog& functions, std::vector<NameUse>& out);

}  // namespace millrace

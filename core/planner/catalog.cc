#include "core/planner/catalog.h"

#include <algorithm>

namespace millrace {

char Parameters::Letter(size_t index) const {
  return listed() == 0 ? 'a' : letters[std::min(index, listed() - 1)];
}

std::optional<Type> Parameters::TypeOf(size_t index) const {
  switch (Letter(index)) {
    case 'n':
    case 'x': return Type::kNumber;
    case 'd':
    case 't': return Type::kDate;
    case 's': return Type::kCategory;
    default: return std::nullopt;
  }
}

const AggregateSignature* FunctionCatalog::AggregateCalled(const ParsedExpression& syntax) const {
  if (syntax.kind != ParsedExpression::Kind::kCall) return nullptr;
  const ScalarSignature* scalar = FindScalar(syntax.text);
  if (scalar != nullptr && syntax.operands.size() >= scalar->parameters.fewest()) return nullptr;
  return FindAggregate(syntax.text);
}

}  // namespace millrace

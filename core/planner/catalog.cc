#include "core/planner/catalog.h"

#include <algorithm>

namespace millrace {

char Parameters::Letter(size_t index) const {
  char letter = 'a';
  for (const char c : letters) {
    if (!absl::ascii_isalpha(c)) continue;
    letter = c;
    if (index-- == 0) break;
  }
  return letter;
}

std::string Parameters::CheckCount(std::string_view function, size_t count) const {
  if (count >= fewest() && count <= most()) return "";
  std::string wanted = absl::StrCat(fewest());
  if (most() == SIZE_MAX) {
    wanted += " or more";
  } else if (most() > fewest()) {
    absl::StrAppend(&wanted, most() == fewest() + 1 ? " or " : " to ", most());
  }
  return absl::StrCat(function, "() takes ", wanted, most() == 1 ? " argument" : " arguments",
                      ", not ", count);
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

#include "core/planner/name_uses.h"

namespace millrace {
namespace {

using Kind = ParsedExpression::Kind;

// The type that shows without knowing any column.
std::optional<Type> EvidentType(const ParsedExpression& syntax) {
  switch (syntax.kind) {
    case Kind::kNumber:
    case Kind::kArithmetic: return Type::kNumber;
    case Kind::kString: return Type::kCategory;
    case Kind::kBool: return Type::kBool;
    case Kind::kPrefix: return syntax.text == "!" ? Type::kBool : Type::kNumber;
    case Kind::kCall: return syntax.text == "date" ? std::optional(Type::kDate) : std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<Type> TypeAmongPeers(std::span<const ParsedExpression> peers) {
  for (const ParsedExpression& peer : peers) {
    if (const std::optional<Type> type = EvidentType(peer)) return type;
  }
  return std::nullopt;
}

std::optional<Type> OperandType(const ParsedExpression& parent, size_t index,
                                std::optional<Type> expected, const FunctionCatalog& functions) {
  const std::string& name = parent.text;
  switch (parent.kind) {
    case Kind::kLogical: return Type::kBool;
    case Kind::kComparison: return TypeAmongPeers(parent.operands);
    case Kind::kConditional:
      if (index == 0) return Type::kBool;
      return expected ? expected : TypeAmongPeers(std::span(parent.operands).subspan(1));
    case Kind::kCall:
      if (name == "in" || name == "coalesce")
        return expected && name != "in" ? expected : TypeAmongPeers(parent.operands);
      if (const AggregateSignature* aggregate = functions.AggregateCalled(parent))
        return aggregate->parameters.TypeOf(index);
      if (const ScalarSignature* scalar = functions.FindScalar(name))
        return scalar->parameters.TypeOf(index);
      return std::nullopt;
    default: return EvidentType(parent);
  }
}

}  // namespace

void FindNameUses(const ParsedExpression& syntax, std::optional<Type> expected,
                  const FunctionCatalog& functions, std::vector<NameUse>& out) {
  if (syntax.kind == Kind::kName) out.push_back({syntax.text, expected});
  const size_t first = out.size();
  for (size_t i = 0; i < syntax.operands.size(); ++i) {
    FindNameUses(syntax.operands[i], OperandType(syntax, i, expected, functions), functions, out);
  }
  if (functions.AggregateCalled(syntax) == nullptr) return;
  for (NameUse& use : std::span(out).subspan(first)) use.in_aggregate = true;
}

}  // namespace millrace

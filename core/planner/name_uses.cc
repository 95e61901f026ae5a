#include "core/planner/name_uses.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "core/base/text/number_text.h"
#include "core/base/time/time_text.h"

namespace millrace {
namespace {

using Kind = ParsedExpression::Kind;

// The type that shows without knowing any column. Where it is `ordered`, a string may be a date.
std::optional<Type> EvidentType(const ParsedExpression& syntax, bool ordered = false) {
  switch (syntax.kind) {
    case Kind::kNumber:
      return IsUnsafeInteger(syntax.text) && !ordered ? Type::kInteger : Type::kNumber;
    case Kind::kArithmetic: return Type::kNumber;
    case Kind::kString: return ordered && ParseTime(syntax.text) ? Type::kDate : Type::kCategory;
    case Kind::kBool: return Type::kBool;
    case Kind::kPrefix: return syntax.text == "!" ? Type::kBool : Type::kNumber;
    case Kind::kCall: return syntax.text == "date" ? std::optional(Type::kDate) : std::nullopt;
    default: return std::nullopt;
  }
}

ColumnNeed NeedAmongPeers(std::span<const ParsedExpression> peers, bool ordered = false) {
  for (const ParsedExpression& peer : peers) {
    if (const std::optional<Type> type = EvidentType(peer, ordered)) return {type};
  }
  return {.ordered = ordered, .matched = !ordered};
}

ColumnNeed NeedOfArgument(Parameters parameters, size_t index) {
  const char letter = parameters.Letter(index);
  return {parameters.TypeOf(index), letter == 'o', letter == 'a'};
}

class UseFinder {
 public:
  explicit UseFinder(const FunctionCatalog& functions) : functions_(functions) {}

  // Outside an aggregate of `of_groups`, a name is a key or another aggregate.
  absl::Status Add(std::string_view source, const ColumnNeed& need, bool of_groups = false) {
    MR_ASSIGN_OR_RETURN(const ParsedExpression syntax, ParseExpression(source));
    Visit(syntax, need, !of_groups);
    return absl::OkStatus();
  }

  std::vector<NameUse> uses;

 private:
  void Visit(const ParsedExpression& syntax, const ColumnNeed& need, bool of_rows) {
    if (syntax.kind == Kind::kName && of_rows) uses.push_back({syntax.text, need});
    of_rows |= functions_.AggregateCalled(syntax) != nullptr;
    for (size_t i = 0; i < syntax.operands.size(); ++i) {
      ColumnNeed inner = NeedOfOperand(syntax, i, need);
      inner.verbatim = false;
      Visit(syntax.operands[i], inner, of_rows);
    }
  }

  ColumnNeed NeedOfOperand(const ParsedExpression& parent, size_t index,
                           const ColumnNeed& outer) const {
    const std::string& name = parent.text;
    const bool is_said = outer.type || outer.ordered;
    switch (parent.kind) {
      case Kind::kLogical: return {Type::kBool};
      case Kind::kComparison: return NeedAmongPeers(parent.operands, name != "==" && name != "!=");
      case Kind::kConditional:
        if (index == 0) return {Type::kBool};
        return is_said ? outer : NeedAmongPeers(std::span(parent.operands).subspan(1));
      case Kind::kCall:
        if (name == "in" || name == "coalesce")
          return is_said && name != "in" ? outer : NeedAmongPeers(parent.operands);
        if (const AggregateSignature* aggregate = functions_.AggregateCalled(parent))
          return NeedOfArgument(aggregate->parameters, index);
        if (const ScalarSignature* scalar = functions_.FindScalar(name))
          return NeedOfArgument(scalar->parameters, index);
        return {};
      default: return {EvidentType(parent)};
    }
  }

  const FunctionCatalog& functions_;
};

}  // namespace

absl::StatusOr<std::vector<NameUse>> FindNameUses(const QuerySpec& query,
                                                  const FunctionCatalog& functions) {
  const ColumnNeed condition{.type = Type::kBool, .verbatim = false};
  UseFinder finder(functions);
  for (const NamedText& key : query.keys)
    MR_RETURN_IF_ERROR(finder.Add(key.text, {.matched = true}));
  for (const NamedText& aggregate : query.aggregates)
    MR_RETURN_IF_ERROR(finder.Add(aggregate.text, {}, /*of_groups=*/true));
  if (query.modifiers.having)
    MR_RETURN_IF_ERROR(finder.Add(*query.modifiers.having, condition, /*of_groups=*/true));
  const auto is_computed = [&](const std::string& name) {
    return std::ranges::count(query.computed, name, &NamedText::name) > 0;
  };
  for (const NamedText& column : query.computed) MR_RETURN_IF_ERROR(finder.Add(column.text, {}));
  for (const std::string& name : query.select) {
    if (!is_computed(name)) finder.uses.push_back(AsKey(name));
  }
  for (const std::string& key : query.modifiers.sort) {
    const std::string name(absl::StripPrefix(key, "-"));
    // A key that is sorted is a number if all of it is, even in quotes. None of it may be lost.
    if (const auto group = std::ranges::find(query.keys, name, &NamedText::name);
        group != query.keys.end()) {
      MR_RETURN_IF_ERROR(finder.Add(group->text, {.verbatim = false}));
    } else if (!query.groups() && !is_computed(name)) {
      finder.uses.push_back({name, {.ordered = true, .matched = true, .verbatim = false}});
    }
  }
  for (const FilterSpec& filter : query.filters)
    MR_RETURN_IF_ERROR(finder.Add(filter.where, condition));
  return std::move(finder.uses);
}

}  // namespace millrace

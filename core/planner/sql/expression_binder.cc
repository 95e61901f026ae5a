// Names, constants and operators. call_binder.cc has calls, and what becomes of them.

#include "core/planner/sql/expression_binder.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/number_text.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/planner/optimizer/passes.h"
#include "core/planner/sql/coercion.h"
#include "core/planner/sql/operators.h"
#include "core/planner/sql/query_binder.h"
#include "core/planner/sql/scalar_calls.h"

namespace millrace::sql {
namespace {

using Syntax = Expression::Kind;

Value NumberValue(std::string_view digits, size_t offset) {
  if (const std::optional<Int128> whole = ParseInteger(digits)) return IntegerValue(*whole, offset);
  const size_t point = digits.find('.');
  const bool is_decimal =
      point != std::string_view::npos && digits.find_first_of("eE") == std::string_view::npos;
  return {.bound = BoundExpression::Number(ParseNumber(digits).value_or(kMissing)),
          .type = SqlType::kDouble,
          .offset = offset,
          .scale = is_decimal ? digits.size() - point - 1 : 0};
}

Value BoolValue(bool holds, size_t offset) {
  return {BoundExpression::Literal(Type::kBool, {holds ? 1.0 : 0.0}), SqlType::kBoolean, offset};
}

}  // namespace

Value ExpressionBinder::Bind(const Expression& syntax) {
  const Context::Descent descent(context_, syntax.offset);
  context_.CountTerm(syntax.offset);
  Value value = context_.ok() ? BindNode(syntax) : Value();
  value.offset = syntax.offset;
  return value;
}

std::vector<Value> ExpressionBinder::BindEach(std::span<const Expression> list) {
  std::vector<Value> values;
  values.reserve(list.size());
  for (const Expression& each : list) values.push_back(Bind(each));
  return values;
}

Value ExpressionBinder::BindNode(const Expression& syntax) {
  const size_t offset = syntax.offset;
  switch (syntax.kind) {
    case Syntax::kNumber: return NumberValue(syntax.text, offset);
    case Syntax::kString:
      return {TextLiteral(syntax.text), SqlType::kVarchar, offset, /*adapts=*/true};
    case Syntax::kBool: return BoolValue(syntax.text == "true", offset);
    case Syntax::kNull: return {};
    case Syntax::kParameter: return BindParameter(syntax, FindParameter(syntax));
    case Syntax::kName: return BindName(syntax);
    case Syntax::kOperator: return BindOperator(syntax);
    case Syntax::kCall: return BindCall(syntax);
    case Syntax::kCast:
    case Syntax::kTryCast: return CastAsWritten(context_, Bind(syntax.operands[0]), syntax);
    case Syntax::kCase: return BindCase(syntax);
    case Syntax::kStar:
    case Syntax::kRow: return context_.Refuse(offset, "a row of values as one");
    default: return BindSubquery(syntax);
  }
}

const Json& ExpressionBinder::FindParameter(const Expression& syntax) {
  const Json& given = context_.spec.parameters;
  if (std::ranges::count(given.keys(), syntax.text) == 0)
    context_.Mistake(syntax.offset, "no value was given for $", syntax.text,
                     Suggest(syntax.text, given.keys()));
  return given[syntax.text];
}

Value ExpressionBinder::BindParameter(const Expression& syntax, const Json& given) {
  if (given.is_null()) return {};
  if (given.is_array() || given.is_object())
    return context_.Mistake(
        syntax.offset, "$", syntax.text,
        " must be a number, string, bool, Date or null; only IN takes an array");
  Value value{BoundExpression::Number(given.number()), SqlType::kDouble, syntax.offset};
  if (given.is_string()) value = {TextLiteral(given.text()), SqlType::kVarchar, syntax.offset};
  if (given.is_bool()) value = BoolValue(given.is_true(), syntax.offset);
  if (given.integer()) value = IntegerValue(*given.integer(), syntax.offset);
  value.adapts = true;
  return value;
}

const Value* ExpressionBinder::FindAlias(std::string_view name) const {
  for (const auto& [alias, value] : std::views::reverse(aliases_)) {
    if (absl::EqualsIgnoreCase(alias, name)) return &value;
  }
  return nullptr;
}

// Over groups, a column that is not a key gives way to an alias, as in sum(x) AS x … HAVING x > 1.
Value ExpressionBinder::BindName(const Expression& name) {
  const Value* alias = FindAlias(name.SimpleName());
  if (std::optional<Value> column = scope_.Find(context_, name)) {
    if (!is_in_aggregate_)
      column->bound.ForEachPart([&](const BoundExpression& part) {
        if (part.is_column()) first_offsets_.emplace(part.column, name.offset);
      });
    if (alias == nullptr || !keys_ || is_in_aggregate_ ||
        std::ranges::count(*keys_, column->bound) > 0)
      return *std::move(column);
  }
  if (alias != nullptr) return context_.Copy(*alias, name.offset);
  for (const char* clock : {"current_timestamp", "current_date"}) {
    if (absl::EqualsIgnoreCase(name.SimpleName(), clock))
      return CallScalar(context_, clock, {}, name.offset);
  }
  for (const NamedQueries* named = &named_; named != nullptr; named = named->outer) {
    if (named->outer_scope != nullptr && named->outer_scope->Find(context_, name))
      return context_.Refuse(name.offset, "a correlated subquery",
                             "use a join, or a window function");
  }
  if (std::optional<Value> field = scope_.FindWithin(context_, name)) return *std::move(field);

  const bool has_table =
      name.path.size() > 1 && std::ranges::any_of(scope_.columns, [&](const Scope::Column& column) {
        return absl::EqualsIgnoreCase(column.table, name.path[0].key);
      });
  std::vector<std::string> known;
  for (const Scope::Column& column : scope_.columns) {
    if (!column.name.empty() &&
        (has_table ? absl::EqualsIgnoreCase(column.table, name.path[0].key) : !column.needs_table))
      known.push_back(column.name);
  }
  if (!has_table) std::ranges::copy(std::views::keys(aliases_), std::back_inserter(known));
  const bool is_quoted = context_.spec.text[name.offset] == '"';
  const std::string written = ToString(name.path, has_table);
  if (const auto field = std::ranges::find_if(
          known, [&](const std::string& each) { return LiesIn(each, written); });
      field != known.end())
    return context_.Refuse(name.offset, "a whole record or list",
                           "name one of its columns, such as " + Quoted(*field));
  const std::string* meant = FindMeant(written, known);
  return context_.Mistake(name.offset, "unknown column ", Quoted(ToString(name.path)),
                          is_quoted && meant == nullptr ? " (text goes in single quotes)" : "",
                          Suggest(written, known),
                          meant != nullptr && absl::StrContains(*meant, ' ')
                              ? absl::StrCat(" Write it as \"", *meant, "\"")
                              : "");
}

// Among the candidates of IN, a parameter that is an array gives its elements.
Value ExpressionBinder::BindOperator(const Expression& syntax) {
  std::vector<Value> operands;
  for (const Expression& operand : syntax.operands) {
    if (!syntax.text.ends_with("IN") || operands.empty() || operand.kind != Syntax::kParameter ||
        !FindParameter(operand).is_array()) {
      operands.push_back(Bind(operand));
      continue;
    }
    for (const Json& element : FindParameter(operand).items()) {
      context_.CountTerm(operand.offset);
      if (context_.ok()) operands.push_back(BindParameter(operand, element));
    }
  }
  return ApplyOperator(context_, syntax.text, std::move(operands), syntax.offset);
}

Value ExpressionBinder::BindCase(const Expression& syntax) {
  const bool has_subject = !syntax.text.empty();
  const Value subject = has_subject ? Bind(syntax.operands[0]) : Value();
  std::vector<Value> operands = BindEach(std::span(syntax.operands).subspan(has_subject));
  for (size_t i = 0; has_subject && i + 1 < operands.size(); i += 2) {
    const size_t offset = operands[i].offset;
    operands[i] = Compare(context_, Comparison::kEqual, context_.Copy(subject, subject.offset),
                          std::move(operands[i]), offset);
  }
  return Choose(context_, std::move(operands), syntax.offset);
}

// Each is joined to the rows that use it: on no key, or for IN on the value that is sought.
Value ExpressionBinder::BindSubquery(const Expression& syntax) {
  Relation inner = BindQuery(context_, *syntax.query, {.outer = &named_, .outer_scope = &scope_});
  if (!context_.ok()) return {};
  if (syntax.kind == Syntax::kExists) inner.Limit(1, 0);
  inner.ApplyLimit();
  LogicalJoin join{.kind = LogicalJoin::Kind::kSingle};
  Value result = BoolValue(true, syntax.offset);
  if (syntax.kind != Syntax::kExists) {
    WantAllColumns(context_, inner.scope);
    if (inner.scope.columns.size() != 1)
      return context_.Mistake(syntax.offset, "this subquery must give one column, not ",
                              inner.scope.columns.size());
    result = inner.scope.columns[0].value;
  }
  if (syntax.kind == Syntax::kInQuery) {
    Value both[] = {Bind(syntax.operands[0]), std::move(result)};
    CheckPlace(both[0], "what is sought IN a subquery", /*allows_aggregates=*/true);
    Unify(context_, both, Coercion::kEquality, syntax.offset);
    join = {.kind = LogicalJoin::Kind::kMark,
            .keys = {{std::move(both[0].bound), Comparison::kEqual, std::move(both[1].bound)}}};
    result = {BoundExpression::Column(Type::kBool, context_.NewColumn("mark")), SqlType::kBoolean};
  } else {
    result.bound = BoundExpression::Column(result.bound.type, inner.Compute(result.bound));
  }
  subqueries_[result.bound.column] = {std::move(inner.plan), std::move(join)};
  if (syntax.kind != Syntax::kExists) return result;
  return ApplyOperator(context_, "IS NOT NULL", {std::move(result)}, syntax.offset);
}

void ExpressionBinder::ProvideToEither(const Value& condition, Relation& left, Relation& right) {
  for (const auto& [column, subquery] : subqueries_) {
    const std::vector<LogicalJoin::Predicate>& keys = subquery.join.keys;
    const auto suits = [&](const Relation& side) {
      return keys.empty() || ReadsOnly(keys[0].left, ColumnsGivenBy(side.plan));
    };
    if (!suits(left) && !suits(right))
      context_.Refuse(condition.offset, "in ON, a subquery that needs both sides");
    Provide(BoundExpression::Column(Type::kBool, column), suits(left) ? left : right);
  }
}

void ExpressionBinder::Provide(const BoundExpression& expression, Relation& relation) {
  if (subqueries_.empty()) return;
  ColumnSet columns;
  AddColumnsOf(expression, columns);
  for (const uint32_t column : columns) {
    const auto found = subqueries_.find(column);
    if (found == subqueries_.end() || !context_.ok() ||
        ColumnsGivenBy(relation.plan).contains(column))
      continue;
    Subquery subquery = found->second;
    for (LogicalJoin::Predicate& key : subquery.join.keys) {
      Regroup(key.left, 0);
      Provide(key.left, relation);
    }
    const bool marks = subquery.join.kind == LogicalJoin::Kind::kMark;
    relation.Stack(std::move(subquery.join));
    relation.plan.inputs.push_back(std::move(subquery.plan));
    if (marks) relation.AddColumn(BoundExpression::Column(Type::kBool, column));
  }
}

}  // namespace millrace::sql

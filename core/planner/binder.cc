#include "core/planner/binder.h"

#include <algorithm>
#include <utility>

#include "core/base/text/text.h"
#include "core/base/time/time_text.h"
#include "core/execution/expression/nodes.h"
#include "core/function/scalar/functions.h"

namespace millrace {
namespace {

using Kind = ParsedExpression::Kind;

// Indexed by Comparison.
constexpr std::string_view kComparisons[] = {"<", "<=", "==", ">=", ">"};

bool SameFamily(Type a, Type b) {
  return a == b || (IsNumeric(a) && IsNumeric(b)) || (IsString(a) && IsString(b));
}

std::string_view Describe(Type type) {
  if (IsString(type)) return "text";
  if (type == Type::kBool) return "a condition";
  return type == Type::kDate ? "a date" : "a number";
}

// A constant that is missing suits any type.
bool IsNull(const Expr& expr) {
  const std::optional<Scalar> value = expr.constant();
  return value && value->missing();
}

bool ReadsNoRows(const ParsedExpression& syntax) {
  if (syntax.kind == Kind::kName || syntax.IsAggregateCall()) return false;
  if (syntax.kind == Kind::kCall && syntax.text == "now") return false;
  return std::ranges::all_of(syntax.operands, ReadsNoRows);
}

ExprPtr Fold(Expr& expr) {
  const Vector value = expr.Evaluate({.size = 1});
  return MakeConstant(expr.type(), value.is_string() ? Scalar{.text = value.StringAt(0)}
                                                     : Scalar{.number = value.numbers[0]});
}

ExprPtr MakeStringComparison(Comparison comparison, Exprs sides) {
  const auto compare = [comparison](std::span<const Scalar> side,
                                    std::string& /*scratch*/) -> Scalar {
    const std::optional<std::string_view> left = side[0].text;
    const std::optional<std::string_view> right = side[1].text;
    if (!left || !right) return {0};
    const std::string_view symbol = kComparisons[static_cast<size_t>(comparison)];
    const int order = left->compare(*right);
    const bool holds =
        order == 0 ? symbol.back() == '=' : symbol.front() == (order < 0 ? '<' : '>');
    return {holds ? 1.0 : 0.0};
  };
  return MakeScalarCall(Type::kBool, compare, std::move(sides));
}

}  // namespace

Binder::Binder(std::string_view source, const Schema& schema, Environment& environment)
    : source_(source), environment_(environment) {
  resolver_ = [source, &schema](const ParsedExpression& syntax) -> absl::StatusOr<ExprPtr> {
    if (syntax.kind != Kind::kName) {
      return BadExpression(
          source, syntax.offset,
          absl::StrCat(syntax.text, "() is an aggregate, but this is worked out for each row"));
    }
    if (const std::optional<size_t> index = schema.Find(syntax.text))
      return MakeColumn(schema.types()[*index], *index);
    return BadExpression(
        source, syntax.offset,
        absl::StrCat("unknown column ", Quoted(syntax.text), Suggest(syntax.text, schema.names())));
  };
}

Binder::Binder(std::string_view source, Resolver resolver, Environment& environment)
    : source_(source), resolver_(std::move(resolver)), environment_(environment) {}

absl::StatusOr<ExprPtr> Binder::Bind(const ParsedExpression& syntax) const {
  MR_ASSIGN_OR_RETURN(ExprPtr expr, BindUnfolded(syntax));
  if (!expr->constant() && ReadsNoRows(syntax)) expr = Fold(*expr);
  MR_RETURN_IF_ERROR(environment_.fault);
  return expr;
}

absl::StatusOr<ExprPtr> Binder::BindAs(const ParsedExpression& syntax, Type type) const {
  MR_ASSIGN_OR_RETURN(ExprPtr expr, Bind(syntax));
  if (SameFamily(expr->type(), type)) return expr;
  if (IsNull(*expr)) return MakeConstant(type, {});
  return Error(syntax, absl::StrCat("expected ", Describe(type), ", but ",
                                    syntax.kind == Kind::kName ? Quoted(syntax.text) : "this",
                                    " is ", Describe(expr->type())));
}

absl::StatusOr<Type> Binder::Unify(std::span<ExprPtr> operands,
                                   const ParsedExpression& where) const {
  std::optional<Type> common;
  for (const ExprPtr& operand : operands) {
    if (!IsNull(*operand) && (!common || operand->type() == Type::kDate)) common = operand->type();
  }
  const Type type = common.value_or(Type::kNumber);
  for (ExprPtr& operand : operands) {
    const std::optional<std::string_view> written = operand->constant().value_or(Scalar{}).text;
    if (IsNull(*operand)) {
      operand = MakeConstant(type, {});
    } else if (type == Type::kDate && written) {
      const std::optional<double> time = ParseTime(*written);
      if (!time)
        return Error(where, absl::StrCat(Quoted(*written), " is not a date such as '2026-01-31'"));
      operand = MakeConstant(type, {*time});
    } else if (!SameFamily(operand->type(), type)) {
      return Error(
          where, absl::StrCat("cannot mix ", Describe(type), " with ", Describe(operand->type())));
    }
  }
  return type;
}

absl::Status Binder::BindSpread(const ParsedExpression& syntax, Exprs& out) const {
  const Json& list = environment_.parameters[syntax.text];
  if (syntax.kind != Kind::kParameter || !list.is_array()) {
    MR_ASSIGN_OR_RETURN(out.emplace_back(), Bind(syntax));
    return absl::OkStatus();
  }
  for (const Json& element : list.items()) {
    MR_ASSIGN_OR_RETURN(out.emplace_back(), BindValue(element, syntax));
  }
  return absl::OkStatus();
}

absl::Status Binder::CheckArgumentCount(const ParsedExpression& call, size_t fewest,
                                        size_t most) const {
  const size_t count = call.operands.size();
  if (count >= fewest && count <= most) return absl::OkStatus();
  std::string wanted = absl::StrCat(fewest);
  if (most > fewest)
    absl::StrAppend(&wanted, " or ", most == SIZE_MAX ? "more" : absl::StrCat(most));
  return Error(call, absl::StrCat(call.text, "() takes ", wanted,
                                  most == 1 ? " argument" : " arguments", ", not ", count));
}

absl::StatusOr<ExprPtr> Binder::BindUnfolded(const ParsedExpression& syntax) const {
  switch (syntax.kind) {
    case Kind::kNumber: return MakeConstant(Type::kNumber, {syntax.number});
    case Kind::kString: return MakeConstant(Type::kCategory, {.text = syntax.text});
    case Kind::kBool: return MakeConstant(Type::kBool, {syntax.number});
    case Kind::kNull: return MakeConstant(Type::kNumber, {});
    case Kind::kName: return resolver_(syntax);
    case Kind::kParameter: return BindParameter(syntax);
    case Kind::kCall:
      return syntax.IsAggregateCall() ? resolver_(syntax) : BindFunction(*this, syntax);
    case Kind::kPrefix: return BindPrefix(syntax);
    case Kind::kComparison: return BindComparison(syntax);
    case Kind::kLogical: return BindLogical(syntax);
    case Kind::kArithmetic: return BindArithmetic(syntax);
    case Kind::kConditional: break;
  }
  return BindConditional(syntax);
}

absl::StatusOr<ExprPtr> Binder::BindValue(const Json& value, const ParsedExpression& where) const {
  if (value.is_string()) return MakeConstant(Type::kCategory, {.text = value.text()});
  if (value.is_array() || value.is_object()) {
    return Error(
        where,
        absl::StrCat("$", where.text,
                     " must be a number, string, bool, Date or null; only in() takes an array"));
  }
  return MakeConstant(value.is_bool() ? Type::kBool : Type::kNumber, {value.number()});
}

absl::StatusOr<ExprPtr> Binder::BindParameter(const ParsedExpression& syntax) const {
  const std::vector<std::string>& names = environment_.parameters.keys();
  if (std::ranges::count(names, syntax.text) == 0) {
    return Error(syntax, absl::StrCat("no value was given in params for $", syntax.text,
                                      Suggest(syntax.text, names)));
  }
  return BindValue(environment_.parameters[syntax.text], syntax);
}

absl::StatusOr<ExprPtr> Binder::BindPrefix(const ParsedExpression& syntax) const {
  const bool negates_condition = syntax.text == "!";
  MR_ASSIGN_OR_RETURN(ExprPtr operand,
                      BindAs(syntax.operands[0], negates_condition ? Type::kBool : Type::kNumber));
  if (negates_condition) return MakeNot(std::move(operand));
  Exprs factors;
  factors.push_back(std::move(operand));
  factors.push_back(MakeConstant(Type::kNumber, {-1}));
  return MakeArithmetic(Type::kNumber, "*", std::move(factors));
}

absl::StatusOr<ExprPtr> Binder::BindComparison(const ParsedExpression& syntax) const {
  Exprs sides;
  for (const ParsedExpression& operand : syntax.operands) {
    if (operand.kind == Kind::kNull)
      return Error(operand, "nothing compares with null; use isMissing(x)");
    MR_ASSIGN_OR_RETURN(sides.emplace_back(), Bind(operand));
  }
  MR_ASSIGN_OR_RETURN(const Type type, Unify(sides, syntax));
  const bool negated = syntax.text == "!=";
  const auto comparison = static_cast<Comparison>(
      std::ranges::find(kComparisons, negated ? "==" : syntax.text) - kComparisons);
  ExprPtr test = IsString(type)
                     ? MakeStringComparison(comparison, std::move(sides))
                     : MakeNumberComparison(comparison, std::move(sides[0]), std::move(sides[1]));
  return negated ? MakeNot(std::move(test)) : std::move(test);
}

absl::StatusOr<ExprPtr> Binder::BindLogical(const ParsedExpression& syntax) const {
  Exprs conditions;
  for (const ParsedExpression& operand : syntax.operands) {
    MR_ASSIGN_OR_RETURN(conditions.emplace_back(), BindAs(operand, Type::kBool));
  }
  return syntax.text == "&&" ? MakeAll(std::move(conditions)) : MakeAny(std::move(conditions));
}

absl::StatusOr<ExprPtr> Binder::BindArithmetic(const ParsedExpression& syntax) const {
  Exprs operands;
  int dates = 0;  // Added less subtracted: a date plus a duration is a date.
  for (size_t i = 0; i < syntax.operands.size(); ++i) {
    MR_ASSIGN_OR_RETURN(operands.emplace_back(), BindAs(syntax.operands[i], Type::kNumber));
    if (operands.back()->type() == Type::kDate)
      dates += i > 0 && syntax.text[i - 1] == '-' ? -1 : 1;
  }
  const bool additive = syntax.text[0] == '+' || syntax.text[0] == '-';
  return MakeArithmetic(additive && dates == 1 ? Type::kDate : Type::kNumber, syntax.text,
                        std::move(operands));
}

absl::StatusOr<ExprPtr> Binder::BindConditional(const ParsedExpression& syntax) const {
  Exprs operands(3);
  MR_ASSIGN_OR_RETURN(operands[0], BindAs(syntax.operands[0], Type::kBool));
  MR_ASSIGN_OR_RETURN(operands[1], Bind(syntax.operands[1]));
  MR_ASSIGN_OR_RETURN(operands[2], Bind(syntax.operands[2]));
  MR_ASSIGN_OR_RETURN(const Type type, Unify(std::span(operands).subspan(1), syntax));
  if (IsString(type)) {
    const auto choose = [](std::span<const Scalar> in, std::string& /*scratch*/) {
      return in[in[0].number > 0 ? 1 : 2];
    };
    return MakeScalarCall(type, choose, std::move(operands), &environment_);
  }
  const auto choose = [](std::span<const double* const> in, std::span<double> out) {
    for (size_t row = 0; row < out.size(); ++row)
      out[row] = in[0][row] > 0 ? in[1][row] : in[2][row];
  };
  return MakeNumberCall(type, choose, std::move(operands));
}

absl::StatusOr<ExprPtr> Compile(std::string_view source, const Schema& schema,
                                Environment& environment) {
  MR_ASSIGN_OR_RETURN(const ParsedExpression syntax, ParseExpression(source));
  return Binder(source, schema, environment).Bind(syntax);
}

absl::StatusOr<ExprPtr> CompileCondition(std::string_view source, const Schema& schema,
                                         Environment& environment) {
  MR_ASSIGN_OR_RETURN(const ParsedExpression syntax, ParseExpression(source));
  return Binder(source, schema, environment).BindAs(syntax, Type::kBool);
}

}  // namespace millrace

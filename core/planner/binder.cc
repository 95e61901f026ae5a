#include "core/planner/binder.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/number_text.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/base/time/time_text.h"
#include "core/parser/expression/lexer.h"

namespace millrace {
namespace {

using Parsed = ParsedExpression::Kind;
using Node = BoundExpression::Kind;

// Indexed by Comparison.
constexpr std::string_view kComparisons[] = {"<", "<=", "==", ">=", ">"};

bool SameFamily(Type a, Type b) {
  return a == b || (IsNumeric(a) && IsNumeric(b)) || (IsString(a) && IsString(b));
}

std::string_view Describe(Type type) {
  if (IsString(type)) return "text";
  if (type == Type::kBool) return "a condition";
  if (IsInteger(type)) return "an integer";
  return type == Type::kDate ? "a date" : "a number";
}

// From an integer, or from a constant that suits `type`.
void Cast(Type type, BoundExpression& expression) {
  if (PhysicalTypeOf(expression.type) == PhysicalTypeOf(type)) return;
  if (expression.is_constant()) {
    expression.type = type;
  } else {
    expression = BoundExpression::Unary(Node::kCast, type, std::move(expression));
  }
}

// The integer type that holds all of `operands`, if one is an integer and the rest are too, or are
// whole constants.
std::optional<Type> CommonIntegerType(std::span<const BoundExpression> operands) {
  bool any = false;
  bool huge = false;
  for (const BoundExpression& operand : operands) {
    const bool whole =
        operand.type == Type::kNumber && operand.is_constant() && operand.value.integer;
    if (!IsInteger(operand.type) && !whole && !operand.is_null()) return std::nullopt;
    any |= IsInteger(operand.type);
    huge |= operand.type == Type::kHugeInt || (whole && !FitsInt64(*operand.value.integer));
  }
  return any ? std::optional(huge ? Type::kHugeInt : Type::kInteger) : std::nullopt;
}

BoundExpression NumberLiteral(double number, std::optional<Int128> exact) {
  Constant value = Constant::From({number});
  if (exact) value.integer = exact;
  return BoundExpression::Literal(Type::kNumber, std::move(value));
}

// A fraction of zeros makes a number of a constant, as in x * 1.0, unless that would round it.
std::optional<Int128> ExactValueOf(std::string_view constant) {
  const std::string_view whole = constant.substr(0, constant.find('.'));
  const bool has_only_zeros =
      constant.find_first_not_of('0', whole.size() + 1) == std::string_view::npos;
  return ParseInteger(has_only_zeros && IsUnsafeInteger(whole) ? whole : constant);
}

// Operands are joined from left to right. They stay integers for as long as they can.
BoundExpression Arithmetic(std::string operators, BoundExpressions operands, Type inexact_type) {
  const size_t most = std::min(operators.find('/'), operators.size()) + 1;
  size_t exact = 0;
  while (exact < most && (IsInteger(operands[exact].type) || operands[exact].is_null() ||
                          (operands[exact].type == Type::kNumber && operands[exact].value.integer)))
    ++exact;
  const std::span<BoundExpression> head = std::span(operands).first(exact);
  if (const std::optional<Type> type = CommonIntegerType(head); type && exact > 1) {
    BoundExpression node{Node::kArithmetic, *type, {}, 0, operators.substr(0, exact - 1)};
    for (BoundExpression& operand : head)
      Cast(*type, node.operands.emplace_back(std::move(operand)));
    if (exact == operands.size()) return node;
    operators.erase(0, exact - 1);
    operands.erase(operands.begin() + 1, operands.begin() + static_cast<ptrdiff_t>(exact));
    operands.front() = std::move(node);
  }
  std::ranges::for_each(operands, CastToNumber);
  return {Node::kArithmetic, inexact_type, {}, 0, std::move(operators), {}, std::move(operands)};
}

// Arithmetic on whole constants, in integers, so that its result too is exact if it meets one.
std::optional<BoundExpression> WithoutRounding(BoundExpression constant) {
  if (constant.kind != Node::kArithmetic || constant.type != Type::kNumber ||
      absl::StrContains(constant.name, '/'))
    return std::nullopt;
  constant.type = Type::kHugeInt;
  for (BoundExpression& operand : constant.operands) {
    if (!operand.value.integer) return std::nullopt;
    operand.type = Type::kHugeInt;
  }
  return constant;
}

}  // namespace

void CastToNumber(BoundExpression& expression) {
  if (IsInteger(expression.type)) Cast(Type::kNumber, expression);
}

BoundExpression StartInGrid(BoundExpression time, const TimeGrid& grid, double later) {
  BoundExpressions operands = Operands(std::move(time));
  for (const double each : {grid.every, grid.months, grid.origin, later})
    operands.push_back(BoundExpression::Number(each));
  return BoundExpression::Call("grid start", Type::kDate, std::move(operands), grid.zone);
}

Binder::Binder(std::string_view source, const Schema& schema, BindContext context)
    : source_(source), context_(std::move(context)) {
  resolver_ = [source, &schema](const ParsedExpression& syntax) -> Bound {
    if (syntax.kind != Parsed::kName) {
      return BadExpression(
          source, syntax.offset,
          absl::StrCat(syntax.text, "() is an aggregate, but this is worked out for each row"));
    }
    const std::optional<size_t> index = schema.Find(syntax.text);
    // Null suits any type, and what is bound now is bound again when the field has one.
    if (index ? schema.trait(*index) == Schema::Trait::kUntyped : schema.is_open())
      return BoundExpression();
    if (index) return BoundExpression::Column(schema.types()[*index], *index);
    if (const std::string_view whole = HyphenatedNameAt(source, syntax.offset);
        schema.Find(whole) && !whole.empty()) {
      return BadExpression(source, syntax.offset,
                           absl::StrCat(whole, " is read as a subtraction; for the column, write ",
                                        NameAsExpression(whole)));
    }
    return BadExpression(
        source, syntax.offset,
        absl::StrCat("unknown column ", Quoted(syntax.text), Suggest(syntax.text, schema.names())));
  };
}

Binder::Binder(std::string_view source, Resolver resolver, BindContext context)
    : source_(source), resolver_(std::move(resolver)), context_(std::move(context)) {}

Binder::Bound Binder::Bind(const ParsedExpression& syntax) const {
  MR_ASSIGN_OR_RETURN(BoundExpression bound, BindUnfolded(syntax));
  if (bound.is_constant() || bound.Contains(Node::kColumn) || bound.Contains(Node::kNow))
    return bound;
  MR_ASSIGN_OR_RETURN(Constant value, context_.functions.Evaluate(bound));
  if (const std::optional<BoundExpression> exact = WithoutRounding(bound))
    value.integer = context_.functions.Evaluate(*exact).value_or(Constant()).integer;
  return BoundExpression::Literal(bound.type, std::move(value));
}

Binder::Bound Binder::BindAs(const ParsedExpression& syntax, Type type) const {
  MR_ASSIGN_OR_RETURN(BoundExpression bound, Bind(syntax));
  MR_RETURN_IF_ERROR(Require(type, syntax, bound));
  return bound;
}

absl::Status Binder::Require(Type type, const ParsedExpression& syntax,
                             BoundExpression& bound) const {
  if (!SameFamily(bound.type, type) && bound.is_null()) bound.type = type;
  if (SameFamily(bound.type, type)) return absl::OkStatus();
  return Error(syntax, absl::StrCat("expected ", Describe(type), ", but ",
                                    syntax.kind == Parsed::kName ? Quoted(syntax.text) : "this",
                                    " is ", Describe(bound.type)));
}

absl::StatusOr<Type> Binder::Unify(std::span<BoundExpression> operands,
                                   const ParsedExpression& where) const {
  if (const std::optional<Type> type = CommonIntegerType(operands)) {
    for (BoundExpression& operand : operands) Cast(*type, operand);
    return *type;
  }
  std::optional<Type> common;
  for (const BoundExpression& operand : operands) {
    if (!operand.is_null() && (!common || operand.type == Type::kDate)) common = operand.type;
  }
  const Type type = !common || IsInteger(*common) ? Type::kNumber : *common;
  for (BoundExpression& operand : operands) {
    if (operand.is_null()) {
      operand.type = type;
    } else if (const auto& written = operand.value.text; type == Type::kDate && written) {
      const std::optional<double> time = ParseTime(*written, "", context_.zone);
      if (!time)
        return Error(where, absl::StrCat(Quoted(*written), " is not a date such as '2026-01-31'"));
      operand = BoundExpression::Literal(type, {*time});
    } else if (!SameFamily(operand.type, type)) {
      return Error(
          where, absl::StrCat("cannot mix ", Describe(*common), " with ", Describe(operand.type)));
    }
    CastToNumber(operand);
  }
  return type;
}

absl::Status Binder::CheckArgumentCount(const ParsedExpression& call, Parameters parameters) const {
  const std::string problem = parameters.CheckCount(call.text, call.operands.size());
  return problem.empty() ? absl::OkStatus() : Error(call, problem);
}

Binder::Bound Binder::BindUnfolded(const ParsedExpression& syntax) const {
  switch (syntax.kind) {
    case Parsed::kNumber: return NumberLiteral(syntax.number, ExactValueOf(syntax.text));
    case Parsed::kString: return BoundExpression::Literal(Type::kCategory, {.text = syntax.text});
    case Parsed::kBool: return BoundExpression::Literal(Type::kBool, {syntax.number});
    case Parsed::kNull: return BoundExpression();
    case Parsed::kName: return resolver_(syntax);
    case Parsed::kParameter: return BindParameter(syntax);
    case Parsed::kCall:
      return context_.functions.AggregateCalled(syntax) ? resolver_(syntax) : BindCall(syntax);
    case Parsed::kPrefix: return BindPrefix(syntax);
    case Parsed::kComparison: return BindComparison(syntax);
    case Parsed::kLogical: return BindLogical(syntax);
    case Parsed::kArithmetic: return BindArithmetic(syntax);
    case Parsed::kConditional: break;
  }
  return BindConditional(syntax);
}

Binder::Bound Binder::BindValue(const Json& value, const ParsedExpression& where) const {
  if (value.is_string()) return BoundExpression::Literal(Type::kCategory, {.text = value.text()});
  if (value.is_bool()) return BoundExpression::Literal(Type::kBool, {value.number()});
  if (!value.is_array() && !value.is_object())
    return NumberLiteral(value.number(), value.integer());
  return Error(
      where,
      absl::StrCat("$", where.text,
                   " must be a number, string, bool, Date or null; only in() takes an array"));
}

Binder::Bound Binder::BindParameter(const ParsedExpression& syntax) const {
  const std::vector<std::string>& names = context_.parameters.keys();
  if (std::ranges::count(names, syntax.text) == 0) {
    return Error(syntax, absl::StrCat("no value was given in params for $", syntax.text,
                                      Suggest(syntax.text, names)));
  }
  return BindValue(context_.parameters[syntax.text], syntax);
}

Binder::Bound Binder::BindPrefix(const ParsedExpression& syntax) const {
  const bool negates_condition = syntax.text == "!";
  MR_ASSIGN_OR_RETURN(BoundExpression operand,
                      BindAs(syntax.operands[0], negates_condition ? Type::kBool : Type::kNumber));
  if (negates_condition) return BoundExpression::Unary(Node::kNot, Type::kBool, std::move(operand));
  // Folding would go through float64, and lose the digits of a long literal.
  if (operand.type == Type::kNumber && operand.value.integer > 0)
    return NumberLiteral(-operand.value.number, -*operand.value.integer);
  BoundExpressions factors(2, NumberLiteral(-1, -1));
  factors.front() = std::move(operand);
  return Arithmetic("*", std::move(factors), Type::kNumber);
}

Binder::Bound Binder::BindComparison(const ParsedExpression& syntax) const {
  const bool negated = syntax.text == "!=";
  BoundExpression test{
      Node::kComparison, Type::kBool,
      static_cast<Comparison>(std::ranges::find(kComparisons, negated ? "==" : syntax.text) -
                              kComparisons)};
  for (const ParsedExpression& operand : syntax.operands) {
    if (operand.kind == Parsed::kNull)
      return Error(operand, "nothing compares with null; use isMissing(x)");
    MR_ASSIGN_OR_RETURN(test.operands.emplace_back(), Bind(operand));
  }
  MR_RETURN_IF_ERROR(Unify(test.operands, syntax).status());
  return negated ? BoundExpression::Unary(Node::kNot, Type::kBool, std::move(test))
                 : std::move(test);
}

Binder::Bound Binder::BindLogical(const ParsedExpression& syntax) const {
  BoundExpression node{syntax.text == "&&" ? Node::kAll : Node::kAny, Type::kBool};
  for (const ParsedExpression& operand : syntax.operands) {
    MR_ASSIGN_OR_RETURN(node.operands.emplace_back(), BindAs(operand, Type::kBool));
  }
  return node;
}

Binder::Bound Binder::BindArithmetic(const ParsedExpression& syntax) const {
  BoundExpressions operands;
  int dates = 0;  // Added less subtracted: a date plus a duration is a date.
  for (size_t i = 0; i < syntax.operands.size(); ++i) {
    MR_ASSIGN_OR_RETURN(operands.emplace_back(), BindAs(syntax.operands[i], Type::kNumber));
    if (operands.back().type == Type::kDate) dates += i > 0 && syntax.text[i - 1] == '-' ? -1 : 1;
  }
  const bool additive = syntax.text[0] == '+' || syntax.text[0] == '-';
  return Arithmetic(syntax.text, std::move(operands),
                    additive && dates == 1 ? Type::kDate : Type::kNumber);
}

Binder::Bound Binder::BindConditional(const ParsedExpression& syntax) const {
  BoundExpression node{.kind = Node::kIf, .operands = BoundExpressions(3)};
  MR_ASSIGN_OR_RETURN(node.operands[0], BindAs(syntax.operands[0], Type::kBool));
  MR_ASSIGN_OR_RETURN(node.operands[1], Bind(syntax.operands[1]));
  MR_ASSIGN_OR_RETURN(node.operands[2], Bind(syntax.operands[2]));
  MR_ASSIGN_OR_RETURN(node.type, Unify(std::span(node.operands).subspan(1), syntax));
  return node;
}

Binder::Bound Binder::BindCall(const ParsedExpression& call) const {
  const ScalarSignature* function = context_.functions.FindScalar(call.text);
  if (function == nullptr) {
    return Error(call, absl::StrCat("unknown function ", Quoted(call.text),
                                    Suggest(call.text, context_.functions.Names())));
  }
  MR_RETURN_IF_ERROR(CheckArgumentCount(call, function->parameters));
  BoundExpression bound{.kind = Node::kCall, .type = function->result, .name = call.text};
  for (size_t i = 0; i < call.operands.size(); ++i)
    MR_RETURN_IF_ERROR(BindArgument(call, i, function->parameters, bound.operands));
  if (function->parameters.letters.find_first_of("dt") != std::string_view::npos)
    bound.zone = context_.zone;
  if (function->bind != nullptr) MR_RETURN_IF_ERROR(function->bind(*this, call, bound));
  return bound;
}

// Among the candidates of in(), a parameter that is an array gives its elements.
absl::Status Binder::BindArgument(const ParsedExpression& call, size_t index, Parameters parameters,
                                  BoundExpressions& out) const {
  const ParsedExpression& syntax = call.operands[index];
  if (const Json& list = context_.parameters[syntax.text];
      call.text == "in" && index > 0 && syntax.kind == Parsed::kParameter && list.is_array()) {
    for (const Json& element : list.items()) {
      MR_ASSIGN_OR_RETURN(out.emplace_back(), BindValue(element, syntax));
    }
    return absl::OkStatus();
  }
  const std::optional<Type> type = parameters.TypeOf(index);
  MR_ASSIGN_OR_RETURN(out.emplace_back(), type ? BindAs(syntax, *type) : Bind(syntax));
  if (parameters.Letter(index) == 'n' || parameters.Letter(index) == 'd') CastToNumber(out.back());
  return absl::OkStatus();
}

Binder::Bound BindExpression(std::string_view source, const Schema& schema,
                             const BindContext& context) {
  MR_ASSIGN_OR_RETURN(const ParsedExpression syntax, ParseExpression(source));
  return Binder(source, schema, context).Bind(syntax);
}

Binder::Bound BindCondition(std::string_view source, const Schema& schema,
                            const BindContext& context) {
  MR_ASSIGN_OR_RETURN(const ParsedExpression syntax, ParseExpression(source));
  return Binder(source, schema, context).BindAs(syntax, Type::kBool);
}

}  // namespace millrace

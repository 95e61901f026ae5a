#include "core/planner/sql/operators.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/utf8.h"
#include "core/planner/sql/coercion.h"
#include "core/planner/sql/scalar_calls.h"

namespace millrace::sql {
namespace {

using enum SqlType::Id;
using Node = BoundExpression::Kind;

Value Condition(const Context& context, Node kind, BoundExpressions operands, size_t offset) {
  return context.Fold(
      {BoundExpression::Of(kind, Type::kBool, std::move(operands)), kBoolean, offset});
}

Value Not(const Context& context, Value condition) {
  return Condition(context, Node::kNot, Operands(std::move(condition.bound)), condition.offset);
}

// The result has the type of the left.
Value Arithmetic(const Context& context, char operation, Value left, BoundExpression right,
                 size_t offset) {
  return context.Fold(
      {BoundExpression::Arithmetic(operation, std::move(left.bound), std::move(right)), left.type,
       offset});
}

Value Negated(Context& context, Value value, size_t offset) {
  return Compute(context, "*", std::move(value), IntegerValue(-1, offset), offset);
}

Value AddToTime(Context& context, Value time, const Value& interval, size_t offset) {
  if (time.is(kDate)) time.type = kTimestamp;
  IntervalParts parts = PartsOf(context, interval);
  const auto is_zero = [](const BoundExpression& part) {
    return part.is_constant() && part.value.number == 0;
  };
  if (is_zero(parts.months) && is_zero(parts.days))
    return Arithmetic(context, '+', std::move(time), std::move(parts.ms), offset);
  return context.Call(time.is(kTimestampTz) ? "add to instant" : "add to clock", time.type,
                      Operands(std::move(time.bound), std::move(parts.months),
                               std::move(parts.days), std::move(parts.ms)),
                      offset, ZoneOf(context, time.type));
}

Value SubtractTimes(Context& context, Value left, Value right, size_t offset) {
  Value both[] = {std::move(left), std::move(right)};
  const SqlType type = Unify(context, both, Coercion::kOrder, offset);
  Value span = context.Call("subtract times", SqlType::IntervalOf({.ms = 1}, /*has_days=*/true),
                            Operands(std::move(both[0].bound), std::move(both[1].bound)), offset,
                            ZoneOf(context, type));
  if (type.id != kDate) return span;
  return AsBigInt(
      context, Arithmetic(context, '/', std::move(span), BoundExpression::Number(kDayMs), offset));
}

Value AddIntervals(Context& context, Value left, Value right, size_t offset) {
  if (left.is_constant() && right.is_constant() && !left.bound.is_null() &&
      !right.bound.is_null()) {
    const Interval a = RequireInterval(context, left, "an interval");
    const Interval b = RequireInterval(context, right, "an interval");
    return {BoundExpression::Number(1),
            SqlType::IntervalOf({a.months + b.months, a.days + b.days, a.ms + b.ms}), offset};
  }
  return Arithmetic(context, '+', AsOrdered(context, std::move(left)),
                    AsOrdered(context, std::move(right)).bound, offset);
}

// Gives nothing for operands that the operation does not take.
std::optional<Value> ComputeWithTimes(Context& context, char operation, Value left, Value right,
                                      size_t offset) {
  if ((operation == '+' && right.type.is_time()) || (operation == '*' && right.is(kInterval)) ||
      (operation == '+' && left.is(kInterval) && right.adapts))
    std::swap(left, right);
  if (operation == '*' || operation == '/') {
    if (!left.is(kInterval) || right.is(kInterval)) return std::nullopt;
    if (operation == '*')
      return Arithmetic(context, '*', std::move(left), AsDouble(context, std::move(right)).bound,
                        offset);
    return context.Call("quotient or null", left.type,
                        Operands(std::move(left.bound), AsDouble(context, std::move(right)).bound),
                        offset);
  }
  if (operation != '+' && operation != '-') return std::nullopt;
  if (left.adapts) left = AsTime(context, std::move(left));
  if (left.is(kDate) && right.type.is_numeric()) {
    Value days =
        Arithmetic(context, '*', AsDouble(context, Cast(context, std::move(right), kBigInt)),
                   BoundExpression::Number(kDayMs), offset);
    return Arithmetic(context, operation, std::move(left), std::move(days.bound), offset);
  }
  if (right.adapts) {
    const bool is_interval =
        operation == '+' || Interval::Parse(right.bound.value.text.value_or(""));
    right = is_interval ? AsInterval(context, std::move(right)) : AsTime(context, std::move(right));
  }
  if (operation == '-' && left.type.is_time() && right.type.is_time())
    return SubtractTimes(context, std::move(left), std::move(right), offset);
  if (!right.is(kInterval) || (!left.type.is_time() && !left.is(kInterval))) return std::nullopt;
  if (operation == '-') right = Negated(context, std::move(right), offset);
  return left.is(kInterval) ? AddIntervals(context, std::move(left), std::move(right), offset)
                            : AddToTime(context, std::move(left), right, offset);
}

// The places of an exact result, or 0 unless both are decimals or integers and are constant.
size_t ScaleOf(std::string_view operation, const Value& left, const Value& right) {
  constexpr size_t kMostPlaces = 15;
  const auto is_exact = [](const Value& each) {
    return each.is_constant() && (each.scale > 0 || each.type.is_integer());
  };
  if (!is_exact(left) || !is_exact(right) ||
      operation.find_first_of("/^") != std::string_view::npos)
    return 0;
  const size_t scale =
      operation == "*" ? left.scale + right.scale : std::max(left.scale, right.scale);
  return scale <= kMostPlaces ? scale : 0;
}

Value ComputeWithNumbers(Context& context, std::string_view operation, Value left, Value right,
                         size_t offset) {
  const size_t scale = ScaleOf(operation, left, right);
  Value both[] = {AsNumeric(context, std::move(left)), AsNumeric(context, std::move(right))};
  // An inferred HUGEINT is an id, or an amount that could overflow a product or be mixed with
  // fractions.
  const bool stays_whole =
      operation == "%" || operation == "//" ||
      (operation != "*" && both[0].type.is_integer() && both[1].type.is_integer());
  for (Value& each : both) {
    const Context::Origin* origin = context.OriginOf(each);
    const bool is_too_long = each.is(kHugeInt) && !stays_whole && origin != nullptr &&
                             context.catalog.tables[origin->table].info.is_inferred;
    if (operation == "/" || operation == "^" || is_too_long)
      each = AsDouble(context, std::move(each));
    // A product is a measure, and no sum of two times is a time.
    if (operation == "*" || each.type.is_epoch()) each.type.written = Schema::Trait::kNone;
  }
  const SqlType type = Unify(context, both, Coercion::kChoice, offset);
  const auto call = [&](std::string_view function) {
    return context.Call(function, type,
                        Operands(std::move(both[0].bound), std::move(both[1].bound)), offset);
  };
  if (operation == "^") return call("pow");
  if (operation != "//" || type.is_integer()) {
    Value result =
        Arithmetic(context, operation[0], std::move(both[0]), std::move(both[1].bound), offset);
    return scale > 0 ? Rounded(context, std::move(result), scale) : result;
  }
  Value quotient = call("quotient or null");
  return type.id == kDouble
             ? quotient
             : context.Call("trunc", type, Operands(std::move(quotient.bound)), offset);
}

Value Like(Context& context, std::string_view spelling, std::vector<Value> operands,
           size_t offset) {
  for (Value& operand : operands) operand = AsText(context, std::move(operand));
  if (operands.size() == 2) operands.push_back({TextLiteral("")});
  if (spelling.ends_with('*')) {
    const std::string escape = operands[2].bound.value.text.value_or("");
    if (ToLower(escape) != ToUpper(escape))
      return context.Refuse(operands[2].offset, "a letter as the escape of ILIKE");
    for (Value& operand : operands)
      operand = context.Call("lower", kVarchar, Operands(std::move(operand.bound)), operand.offset);
  }
  if (CountCharacters(operands[2].bound.value.text.value_or("")) > 1)
    return context.Mistake(operands[2].offset, "an escape must be one character");
  return context.Call("like with escape", kBoolean, BoundOf(std::move(operands)), offset);
}

Value ApplyPositive(Context& context, std::string_view spelling, std::vector<Value> operands,
                    size_t offset) {
  constexpr std::string_view kComparisons[] = {"<", "<=", "=", ">=", ">"};
  if (const auto* found = std::ranges::find(kComparisons, spelling);
      found != std::end(kComparisons))
    return Compare(context, static_cast<Comparison>(found - kComparisons), std::move(operands[0]),
                   std::move(operands[1]), offset);
  if (spelling == "AND" || spelling == "OR" || spelling == "NOT") {
    for (Value& operand : operands) operand = AsCondition(context, std::move(operand));
    if (spelling == "NOT") return Not(context, std::move(operands[0]));
    return Condition(context, spelling == "AND" ? Node::kAll : Node::kAny,
                     BoundOf(std::move(operands)), offset);
  }
  if (spelling == "IS NOT NULL")
    return Condition(context, Node::kIsPresent, BoundOf(std::move(operands)), offset);
  if (spelling == "IN" || spelling == "IS NOT DISTINCT FROM") {
    Unify(context, operands, Coercion::kEquality, offset);
    if (operands.size() == 1) return {BoundExpression::Literal(Type::kBool, {0}), kBoolean, offset};
    return spelling == "IN"
               ? Condition(context, Node::kIn, BoundOf(std::move(operands)), offset)
               : context.Call("is same", kBoolean, BoundOf(std::move(operands)), offset);
  }
  if (spelling == "BETWEEN") {
    Value from =
        Compare(context, Comparison::kGreaterOrEqual, context.Copy(operands[0], operands[0].offset),
                std::move(operands[1]), offset);
    Value to = Compare(context, Comparison::kLessOrEqual, std::move(operands[0]),
                       std::move(operands[2]), offset);
    return Condition(context, Node::kAll, Operands(std::move(from.bound), std::move(to.bound)),
                     offset);
  }
  if (spelling == "||") {
    for (Value& operand : operands) operand = AsAnyText(context, std::move(operand));
    return context.Call("concat or null", kVarchar, BoundOf(std::move(operands)), offset);
  }
  if (spelling.starts_with("~~")) return Like(context, spelling, std::move(operands), offset);
  if (spelling == "~" || spelling == "->>")
    return CallScalar(context, spelling == "~" ? "regexp_full_match" : "json_extract_string",
                      std::move(operands), offset);
  if (spelling == "AT TIME ZONE")
    return AtTimeZone(context, std::move(operands[0]), operands[1], offset);
  if (operands.size() == 2)
    return Compute(context, spelling, std::move(operands[0]), std::move(operands[1]), offset);
  return spelling == "-" ? Negated(context, std::move(operands[0]), offset)
                         : AsNumeric(context, std::move(operands[0]));
}

}  // namespace

BoundExpressions BoundOf(std::vector<Value> values) {
  BoundExpressions list;
  list.reserve(values.size());
  for (Value& value : values) list.push_back(std::move(value.bound));
  return list;
}

Value ApplyOperator(Context& context, std::string_view spelling, std::vector<Value> operands,
                    size_t offset) {
  constexpr std::pair<std::string_view, std::string_view> kOpposites[] = {
      {"IS NULL", "IS NOT NULL"}, {"IS DISTINCT FROM", "IS NOT DISTINCT FROM"}, {"NOT IN", "IN"}};
  std::string_view positive = spelling.substr(spelling.starts_with('!'));
  for (const auto& [negative, opposite] : kOpposites) {
    if (spelling == negative) positive = opposite;
  }
  Value result = ApplyPositive(context, positive, std::move(operands), offset);
  return positive == spelling ? result : Not(context, std::move(result));
}

Value Compute(Context& context, std::string_view operation, Value left, Value right,
              size_t offset) {
  const auto is_of_time = [](const Value& value) {
    return value.type.is_time() || value.is(kInterval);
  };
  const bool has_times = is_of_time(left) || is_of_time(right);
  if (left.is(kNull) || right.is(kNull)) {
    const bool adds_days = left.is(kDate) || right.is(kDate);
    const bool needs_time = has_times && !adds_days && (operation == "+" || operation == "-");
    for (const Value* each : {&left, &right})
      context.Need(*each, {needs_time ? Type::kDate : Type::kNumber});
    // Its type would depend on the one that is not known.
    return NullOf(kNull, offset);
  }
  if (!has_times)
    return ComputeWithNumbers(context, operation, std::move(left), std::move(right), offset);
  const std::string problem =
      absl::StrCat(operation, " does not take ", left.type.name(), " and ", right.type.name());
  for (Value* each : {&left, &right}) {
    if (each->type.is_epoch() && (operation == "+" || operation == "-"))
      *each = AsTime(context, std::move(*each));
  }
  std::optional<Value> result;
  if (operation.size() == 1)
    result = ComputeWithTimes(context, operation[0], std::move(left), std::move(right), offset);
  if (result) return *std::move(result);
  return context.Mistake(offset, problem,
                         "; add an INTERVAL to a time, or take the seconds of either with epoch()");
}

Value Compare(Context& context, Comparison comparison, Value left, Value right, size_t offset) {
  Value both[] = {std::move(left), std::move(right)};
  Unify(context, both, comparison == Comparison::kEqual ? Coercion::kEquality : Coercion::kOrder,
        offset);
  return context.Fold(
      {BoundExpression::Compare(comparison, std::move(both[0].bound), std::move(both[1].bound)),
       kBoolean, offset});
}

Value Choose(Context& context, std::vector<Value> operands, size_t offset) {
  const auto is_outcome = [&](size_t i) { return i % 2 == 1 || i + 1 == operands.size(); };
  std::vector<Value> outcomes;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (is_outcome(i)) outcomes.push_back(std::move(operands[i]));
  }
  const SqlType type = Unify(context, outcomes, Coercion::kChoice, offset);
  for (size_t i = 0; i < operands.size(); ++i)
    operands[i] =
        is_outcome(i) ? std::move(outcomes[i / 2]) : AsCondition(context, std::move(operands[i]));
  return context.Fold(
      {BoundExpression::Of(Node::kIf, type.stored(), BoundOf(std::move(operands))), type, offset});
}

TimeZone RequireZone(Context& context, const Value& name) {
  const std::optional<Constant> constant =
      RequireConstant(context, AsText(context, name), "a time zone");
  const absl::StatusOr<TimeZone> zone = constant ? TimeZone::Find(*constant->text) : TimeZone();
  context.Fail(name.offset, zone.status());
  return zone.value_or(TimeZone());
}

Value AtTimeZone(Context& context, Value time, const Value& zone, size_t offset) {
  time = AsTime(context, std::move(time));
  const TimeZone found = RequireZone(context, zone);
  if (time.is(kNull)) return NullOf(kNull, offset);
  const bool is_instant = time.is(kTimestampTz);
  return context.Call(is_instant ? "to clock" : "to instant",
                      is_instant ? kTimestamp : kTimestampTz, Operands(std::move(time.bound)),
                      offset, found);
}

}  // namespace millrace::sql

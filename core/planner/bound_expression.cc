#include "core/planner/bound_expression.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace millrace {

Constant Constant::From(const Scalar& value) {
  if (value.text) return {.text = std::string(*value.text)};
  if (value.integer) return {static_cast<double>(*value.integer), std::nullopt, value.integer};
  Constant constant{value.number};
  if (std::abs(value.number) < 0x1p127 && value.number == std::trunc(value.number))
    constant.integer = static_cast<Int128>(value.number);
  return constant;
}

Scalar Constant::As(Type type) const {
  if (IsString(type)) return {.text = text};
  return IsInteger(type) ? Scalar{.integer = integer} : Scalar{number};
}

bool operator==(const Constant& a, const Constant& b) {
  return OrderedBits(a.number) == OrderedBits(b.number) && a.text == b.text &&
         a.integer == b.integer;
}

bool BoundExpression::ReadsAny(absl::FunctionRef<bool(uint32_t)> test) const {
  if (is_column()) return test(column);
  return std::ranges::any_of(operands, [&](const auto& each) { return each.ReadsAny(test); });
}

bool operator==(const BoundExpression& a, const BoundExpression& b) {
  return a.Fields() == b.Fields();
}

BoundExpression BoundExpression::Of(Kind kind, Type type, BoundExpressions operands) {
  return {.kind = kind, .type = type, .operands = std::move(operands), .is_three_valued = true};
}

BoundExpression BoundExpression::Call(std::string_view function, Type type,
                                      BoundExpressions operands, const TimeZone& zone) {
  BoundExpression call = Of(Kind::kCall, type, std::move(operands));
  call.name = function;
  call.zone = zone;
  return call;
}

BoundExpression BoundExpression::Compare(Comparison comparison, BoundExpression left,
                                         BoundExpression right) {
  BoundExpression test =
      Of(Kind::kComparison, Type::kBool, Operands(std::move(left), std::move(right)));
  test.comparison = comparison;
  return test;
}

BoundExpression BoundExpression::Arithmetic(char operation, BoundExpression left,
                                            BoundExpression right) {
  const Type type = left.type;
  BoundExpression node = Of(Kind::kArithmetic, type, Operands(std::move(left), std::move(right)));
  node.name = operation;
  return node;
}

BoundExpression BoundExpression::Column(Type type, size_t index) {
  return {.kind = Kind::kColumn, .type = type, .column = static_cast<uint32_t>(index)};
}

BoundExpression BoundExpression::Literal(Type type, Constant value) {
  return {.type = type, .value = std::move(value)};
}

BoundExpression BoundExpression::Unary(Kind kind, Type type, BoundExpression operand) {
  BoundExpression node{.kind = kind, .type = type};
  node.operands.push_back(std::move(operand));
  return node;
}

bool BoundExpression::Contains(Kind wanted) const {
  return kind == wanted || std::ranges::any_of(operands, [&](const BoundExpression& operand) {
           return operand.Contains(wanted);
         });
}

}  // namespace millrace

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

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/archive.h"
#include "core/vector/vector.h"

namespace millrace {

// A Scalar that owns its text. A whole number has `integer` beside `number`, so that it is exact
// if it meets an integer.
struct Constant {
  static Constant From(const Scalar& value);

  bool missing() const { return IsMissing(number) && !text && !integer; }
  Scalar As(Type type) const;

  double number = kMissing;
  std::optional<std::string> text;
  std::optional<Int128> integer;
  MR_FIELDS(number, text, integer)
};

// An expression whose names and types are settled. It holds nothing that evaluating changes.
struct BoundExpression {
  enum class Kind : uint8_t {
    kColumn,
    kConstant,
    kNow,
    kCast,        // From an integer, to a wider one or to float64.
    kArithmetic,  // Operand i + 1 is applied by the operator `name[i]`: one of + - * / %.
    kComparison,  // It never holds for a missing value.
    kAll,
    kAny,
    kNot,
    kIsPresent,
    kIf,  // Condition, then, else.
    kIn,  // A value, and then its candidates.
    kCall,
  };

  static BoundExpression Column(Type type, size_t index);
  static BoundExpression Literal(Type type, Constant value);
  static BoundExpression Unary(Kind kind, Type type, BoundExpression operand);

  bool is_constant() const { return kind == Kind::kConstant; }

  // A constant that is missing suits any type.
  bool is_null() const { return is_constant() && value.missing(); }

  // Whether this or any expression within it is of that kind.
  bool Contains(Kind wanted) const;

  Kind kind = Kind::kConstant;
  Type type = Type::kNumber;
  Comparison comparison = Comparison::kEqual;
  uint32_t column = 0;
  std::string name;  // Of a function.
  Constant value;
  std::vector<BoundExpression> operands;
  MR_FIELDS(kind, type, comparison, column, name, value, operands)
};

using BoundExpressions = std::vector<BoundExpression>;

}  // namespace millrace

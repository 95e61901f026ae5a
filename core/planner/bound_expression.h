#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/archive.h"
#include "core/base/time/time_zone.h"
#include "core/vector/vector.h"

namespace millrace {

// A Scalar that owns its text. A whole number has `integer` beside `number`, so that it is exact
// if it meets an integer.
struct Constant {
  static Constant From(const Scalar& value);

  bool missing() const { return IsMissing(number) && !text && !integer; }
  Scalar As(Type type) const;

  friend bool operator==(const Constant& a, const Constant& b);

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
    kCast,  // From an integer to a wider one or to float64, or from a count to an integer.
    // Operand i + 1 is applied by the operator `name[i]`: one of + - * / %. A quotient of integers
    // is truncated.
    kArithmetic,
    kComparison,  // It never holds for a missing value.
    kAll,
    kAny,
    kNot,
    kIsPresent,
    kIf,  // Each condition and its value, and then the value if none holds.
    kIn,  // A value, and then its candidates.
    kCall,
    kPosition,  // A hugeint that rises from row to row, however workers share them.
  };

  static BoundExpression Column(Type type, size_t index);
  static BoundExpression Literal(Type type, Constant value);
  static BoundExpression Unary(Kind kind, Type type, BoundExpression operand);

  // Of SQL's kind, if it is a condition.
  static BoundExpression Of(Kind kind, Type type, std::vector<BoundExpression> operands);
  static BoundExpression Call(std::string_view function, Type type,
                              std::vector<BoundExpression> operands, const TimeZone& zone = {});
  static BoundExpression Compare(Comparison comparison, BoundExpression left,
                                 BoundExpression right);
  static BoundExpression Arithmetic(char operation, BoundExpression left, BoundExpression right);
  static BoundExpression Number(double value) { return Literal(Type::kNumber, {value}); }

  bool is_column() const { return kind == Kind::kColumn; }
  bool is_constant() const { return kind == Kind::kConstant; }

  // A constant that is missing suits any type.
  bool is_null() const { return is_constant() && value.missing(); }

  // Whether this or any expression within it is of that kind.
  bool Contains(Kind wanted) const;

  // Calls `visit(part)` for this and each expression within it, the innermost first.
  template <typename Visit>
  void ForEachPart(const Visit& visit) const {
    for (const BoundExpression& operand : operands) operand.ForEachPart(visit);
    visit(*this);
  }
  template <typename Visit>
  void ForEachPart(const Visit& visit) {
    for (BoundExpression& operand : operands) operand.ForEachPart(visit);
    visit(*this);
  }

  // Whether `test(column)` holds for any column that it reads.
  bool ReadsAny(absl::FunctionRef<bool(uint32_t)> test) const;
  bool Reads(uint32_t wanted) const {
    return ReadsAny([&](uint32_t each) { return each == wanted; });
  }

  friend bool operator==(const BoundExpression& a, const BoundExpression& b);

  Kind kind = Kind::kConstant;
  Type type = Type::kNumber;
  Comparison comparison = Comparison::kEqual;
  uint32_t column = 0;
  std::string name;  // Of a function.
  Constant value;
  std::vector<BoundExpression> operands;
  // A condition is missing where it is unknown, as in SQL. Otherwise it is then false.
  bool is_three_valued = false;
  TimeZone zone;  // For a function of times.
  MR_FIELDS(kind, type, comparison, column, name, value, operands, is_three_valued, zone)
};

// The function that gives its first argument, and fails with the fourth unless that is from the
// second to the third. SQL has an error where other functions would give missing or infinity.
inline constexpr std::string_view kRequireRange = "require range";

using BoundExpressions = std::vector<BoundExpression>;

// A list of them, made without the copies that braces would make.
template <typename... Each>
BoundExpressions Operands(Each... each) {
  BoundExpressions list;
  (list.push_back(std::move(each)), ...);
  return list;
}

// The same test with its sides exchanged.
inline Comparison Mirrored(Comparison comparison) {
  return static_cast<Comparison>(static_cast<int>(Comparison::kGreater) -
                                 static_cast<int>(comparison));
}

}  // namespace millrace

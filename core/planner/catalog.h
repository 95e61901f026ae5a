// What the planner needs to know of functions. core/function says what they compute.

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/parser/expression/parsed_expression.h"
#include "core/planner/bound_expression.h"

namespace millrace {

class Binder;

// A letter for each parameter:
//
//   n  a number; an integer is cast      x  a number or an integer, left as it is
//   d  a date, or else as n              t  a date, or else as x
//   s  a string                          a  anything
//   o  anything that has an order
//
// One that is optional is followed by ?, and the last by * if it can repeat.
struct Parameters {
  size_t fewest() const { return listed() - std::ranges::count(letters, '?'); }
  size_t most() const { return letters.ends_with('*') ? SIZE_MAX : listed(); }
  size_t listed() const { return std::ranges::count_if(letters, absl::ascii_isalpha); }

  // What is wrong with a call of `function` that has `count` arguments, if anything is.
  std::string CheckCount(std::string_view function, size_t count) const;

  char Letter(size_t index) const;

  // The type that argument `index` is expected to have, if any is.
  std::optional<Type> TypeOf(size_t index) const;

  std::string_view letters;
};

struct ScalarSignature {
  // One with a space in it is only for a binder to use.
  std::string_view name;
  Parameters parameters;
  Type result = Type::kNumber;
  // Optional. It may refuse or rewrite `bound`, a kCall whose operands suit the parameters.
  absl::Status (*bind)(const Binder& binder, const ParsedExpression& call,
                       BoundExpression& bound) = nullptr;
};

// Which value to take from a state that can give several.
struct Finalizer {
  enum class Kind : uint8_t {
    kOnly,
    kMean,
    kMin,
    kMax,
    kRows,
    kSumOrNull,  // Of no values, it is not 0.
    kVariance,
    kPopulationVariance,
    kPopulationDeviation,
    kDiscrete,  // A quantile that is one of the values.
    kEach,      // All of a group's distinct values, one after another.
  };

  friend bool operator==(const Finalizer&, const Finalizer&) = default;

  Kind kind = Kind::kOnly;
  double quantile = 0;
  std::string separator;
  MR_FIELDS(kind, quantile, separator)
};

// What a call such as p99(ms) keeps for each group, and what it reads from that.
struct BoundAggregate {
  std::string_view state;  // The tag of a StateType.
  BoundExpressions arguments;
  Finalizer finalizer;
  Type type = Type::kNumber;
  bool per_second = false;  // It is divided by the time that its window covers.
  bool ordered = false;     // With no second argument, that is the time column.
  // Set if the state grows with the rows, and so does not suit a window: what to use instead.
  std::string_view window_substitute;
};

// The states that the optimiser knows.
inline constexpr std::string_view kRowCountState = "rows";
inline constexpr std::string_view kSumState = "sum";
inline constexpr std::string_view kSumAndRowCountState = "sum+rows";

// Those that the executor knows too.
inline constexpr std::string_view kDistinctState = "distinct values";
inline constexpr std::string_view kValuesState = "values";
inline constexpr std::string_view kIntegerValuesState = "integer values";

struct AggregateSignature {
  std::string_view name;
  Parameters parameters;  // Only their number is checked. The types guide inference.
  // Completes `bound`, which has the arguments. Those that it leaves there feed the state.
  absl::Status (*bind)(const Binder& binder, const ParsedExpression& call, BoundAggregate& bound);
};

class FunctionCatalog {
 public:
  // Each gives null if there is none.
  virtual const ScalarSignature* FindScalar(std::string_view name) const = 0;
  virtual const AggregateSignature* FindAggregate(std::string_view name) const = 0;

  virtual std::vector<std::string> Names() const = 0;

  // The value of an expression that reads no row.
  virtual absl::StatusOr<Constant> Evaluate(const BoundExpression& expression) const = 0;

  // Null unless `syntax` calls one. min and max are aggregates only with one argument.
  const AggregateSignature* AggregateCalled(const ParsedExpression& syntax) const;

 protected:
  ~FunctionCatalog() = default;
};

}  // namespace millrace

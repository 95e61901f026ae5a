#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/base/json.h"
#include "core/base/time/time_grid.h"
#include "core/planner/catalog.h"
#include "core/vector/schema.h"

namespace millrace {

// What an expression can refer to, other than columns.
struct BindContext {
  const FunctionCatalog& functions;
  const Json& parameters;  // An object of the values of $names, or null.
  TimeZone zone;
  bool has_clock = false;  // Whether now() is allowed.
};

// Checks an expression's names and types, adds casts, and folds constants.
class Binder {
 public:
  using Bound = absl::StatusOr<BoundExpression>;

  // Binds a name or an aggregate call.
  using Resolver = std::function<Bound(const ParsedExpression&)>;

  // Over rows of `schema`, where aggregates are refused.
  Binder(std::string_view source, const Schema& schema, BindContext context);

  // Over whatever `resolver` provides.
  Binder(std::string_view source, Resolver resolver, BindContext context);

  Bound Bind(const ParsedExpression& syntax) const;

  // Also requires a number, date or integer; a bool; or a string, as `type` is.
  Bound BindAs(const ParsedExpression& syntax, Type type) const;
  absl::Status Require(Type type, const ParsedExpression& syntax, BoundExpression& bound) const;

  // Gives `operands` one physical type, turning null, whole numbers and written dates into the
  // type of the others, and returns that type. A fault is placed at `where`.
  absl::StatusOr<Type> Unify(std::span<BoundExpression> operands,
                             const ParsedExpression& where) const;

  absl::Status CheckArgumentCount(const ParsedExpression& call, Parameters parameters) const;

  absl::Status Error(const ParsedExpression& where, std::string_view problem) const {
    return BadExpression(source_, where.offset, problem);
  }

  const BindContext& context() const { return context_; }

 private:
  Bound BindUnfolded(const ParsedExpression& syntax) const;
  Bound BindValue(const Json& value, const ParsedExpression& where) const;
  Bound BindParameter(const ParsedExpression& syntax) const;
  Bound BindPrefix(const ParsedExpression& syntax) const;
  Bound BindComparison(const ParsedExpression& syntax) const;
  Bound BindLogical(const ParsedExpression& syntax) const;
  Bound BindArithmetic(const ParsedExpression& syntax) const;
  Bound BindConditional(const ParsedExpression& syntax) const;
  Bound BindCall(const ParsedExpression& call) const;
  absl::Status BindArgument(const ParsedExpression& call, size_t index, Parameters parameters,
                            BoundExpressions& out) const;

  std::string_view source_;
  Resolver resolver_;
  BindContext context_;
};

// Makes an integer a float64, and leaves any other type alone.
void CastToNumber(BoundExpression& expression);

// The start of the stretch of `grid` that holds `time`, or of the one so many `later`.
BoundExpression StartInGrid(BoundExpression time, const TimeGrid& grid, double later = 0);

// Parses and binds an expression over rows of `schema`.
Binder::Bound BindExpression(std::string_view source, const Schema& schema,
                             const BindContext& context);

// The same for one that must be a condition.
Binder::Bound BindCondition(std::string_view source, const Schema& schema,
                            const BindContext& context);

}  // namespace millrace

// Checks an expression's names and types, and builds its Expr.

#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "core/base/json.h"
#include "core/execution/expression/expr.h"
#include "core/parser/expression/parsed_expression.h"
#include "core/vector/schema.h"

namespace millrace {

// What the expressions of one query, window or stream share. It must outlive them.
struct Environment {
  // An object of the values of $names, or null.
  Json parameters;

  // What now() gives. While this is missing, now() is refused.
  double now = kMissing;

  // What functions of strings hold of their results.
  size_t computed_label_bytes = 0;

  // Set if evaluating passed a limit. Results are then not to be used.
  absl::Status fault;
};

class Binder {
 public:
  // Turns a name or an aggregate call into an Expr.
  using Resolver = std::function<absl::StatusOr<ExprPtr>(const ParsedExpression&)>;

  // Over rows of `schema`, where aggregates are refused.
  Binder(std::string_view source, const Schema& schema, Environment& environment);

  // Over whatever `resolver` provides.
  Binder(std::string_view source, Resolver resolver, Environment& environment);

  absl::StatusOr<ExprPtr> Bind(const ParsedExpression& syntax) const;

  // Also requires a number or date, a bool, or a string, as `type` is.
  absl::StatusOr<ExprPtr> BindAs(const ParsedExpression& syntax, Type type) const;

  // Makes `operands` comparable, turning null and written dates into the type of
  // the others, and returns that type. A fault is placed at `where`.
  absl::StatusOr<Type> Unify(std::span<ExprPtr> operands, const ParsedExpression& where) const;

  // A parameter that is an array gives its elements; all else, one operand.
  absl::Status BindSpread(const ParsedExpression& syntax, Exprs& out) const;

  // `most` is `fewest`, one more, or SIZE_MAX.
  absl::Status CheckArgumentCount(const ParsedExpression& call, size_t fewest, size_t most) const;

  absl::Status Error(const ParsedExpression& where, std::string_view problem) const {
    return BadExpression(source_, where.offset, problem);
  }

  Environment& environment() const { return environment_; }

 private:
  absl::StatusOr<ExprPtr> BindUnfolded(const ParsedExpression& syntax) const;
  absl::StatusOr<ExprPtr> BindValue(const Json& value, const ParsedExpression& where) const;
  absl::StatusOr<ExprPtr> BindParameter(const ParsedExpression& syntax) const;
  absl::StatusOr<ExprPtr> BindPrefix(const ParsedExpression& syntax) const;
  absl::StatusOr<ExprPtr> BindComparison(const ParsedExpression& syntax) const;
  absl::StatusOr<ExprPtr> BindLogical(const ParsedExpression& syntax) const;
  absl::StatusOr<ExprPtr> BindArithmetic(const ParsedExpression& syntax) const;
  absl::StatusOr<ExprPtr> BindConditional(const ParsedExpression& syntax) const;

  std::string_view source_;
  Resolver resolver_;
  Environment& environment_;
};

// Parses and binds an expression over rows of `schema`.
absl::StatusOr<ExprPtr> Compile(std::string_view source, const Schema& schema,
                                Environment& environment);

// The same for one that must be a condition.
absl::StatusOr<ExprPtr> CompileCondition(std::string_view source, const Schema& schema,
                                         Environment& environment);

}  // namespace millrace

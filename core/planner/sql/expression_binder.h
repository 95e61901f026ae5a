#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/planner/sql/window_calls.h"

namespace millrace::sql {

// The queries of WITH that a name can stand for, the nearest last.
struct NamedQueries {
  std::span<const TableReference> own;
  const NamedQueries* outer = nullptr;
  const Scope* outer_scope = nullptr;  // Of the query that these are in an expression of.
};

// Binds the expressions of one SELECT.
//
// All are bound as if over the rows of FROM. An aggregate, a window function and a subquery each
// become a column, and are gathered here until the plan has a place for them.
class ExpressionBinder {
 public:
  // All must outlive this.
  ExpressionBinder(Context& context, const Scope& scope, const NamedQueries& named,
                   std::span<const WindowDefinition> windows = {})
      : context_(context), scope_(scope), named_(named), window_definitions_(windows) {}

  Value Bind(const Expression& syntax);
  std::vector<Value> BindEach(std::span<const Expression> list);

  // Later expressions can use it, where no column has that name.
  void AddAlias(std::string name, Value value) {
    aliases_.emplace_back(std::move(name), std::move(value));
  }
  const Value* FindAlias(std::string_view name) const;

  // Refuses any window function in `value` and, unless they are `allowed`, any aggregate.
  void CheckPlace(const Value& value, std::string_view place, bool allows_aggregates = false);
  bool HasAggregateOrWindow(const BoundExpression& expression) const;

  // False if it has only constants and scalar subqueries.
  bool ReadsRow(const BoundExpression& expression) const;

  // Joins `relation` to each subquery in `expression` that it lacks.
  void Provide(const BoundExpression& expression, Relation& relation);

  // The same for the condition of a join, on whichever side has what each subquery needs.
  void ProvideToEither(const Value& condition, Relation& left, Relation& right);

  // ---- Grouping.

  size_t aggregate_calls() const { return aggregate_calls_; }  // With windows too.
  bool has_aggregates() const { return !aggregate_columns_.empty(); }
  void SetKeys(BoundExpressions keys);

  // Groups the rows of `relation`. Regroup() then turns an expression into one over the groups.
  void StackAggregate(Relation& relation);
  void Regroup(BoundExpression& expression, size_t offset);

  void StackWindows(Relation& relation);

 private:
  struct Subquery {
    LogicalPlan plan;
    LogicalJoin join;
  };

  Value BindNode(const Expression& syntax);
  Value BindParameter(const Expression& syntax, const Json& given);
  const Json& FindParameter(const Expression& syntax);
  Value BindName(const Expression& name);
  Value BindOperator(const Expression& syntax);
  Value BindCase(const Expression& syntax);
  Value BindCall(const Expression& call);
  Value BindAggregateCall(const Expression& call, AggregateCall parts);
  Value BindWindowed(const Expression& call, AggregateCall parts);
  void AddWindowParts(const WindowDefinition& definition, size_t visible, BoundWindow& window);
  std::vector<OrderKey> BindOrder(std::span<const OrderItem> order);
  Value BindSubquery(const Expression& syntax);
  bool IsWindowColumn(uint32_t column) const;

  Context& context_;
  const Scope& scope_;
  const NamedQueries& named_;
  std::span<const WindowDefinition> window_definitions_;
  std::vector<std::pair<std::string, Value>> aliases_;

  std::optional<BoundExpressions> keys_;  // Once they are known, if it groups.
  BoundExpressions key_columns_;
  LogicalAggregate aggregate_;
  BoundExpressions aggregate_columns_;  // For each of its outputs.
  bool is_in_aggregate_ = false;
  bool is_grouped_ = false;
  std::map<uint32_t, size_t> first_offsets_;  // Where each column is named outside an aggregate.

  std::vector<WindowCall> windows_;
  std::map<uint32_t, Subquery> subqueries_;  // By the column that each gives.
  size_t aggregate_calls_ = 0;
};

}  // namespace millrace::sql

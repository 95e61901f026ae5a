#include "core/planner/optimizer/passes.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

using Node = BoundExpression::Kind;
using VisitColumn = absl::FunctionRef<void(uint32_t&)>;

void VisitColumnsOf(LogicalOver& over, VisitColumn visit) {
  std::ranges::for_each(over.partition, visit);
  std::ranges::for_each(over.order, visit, &SortKey::column);
  std::ranges::for_each(over.tie_breakers, visit, &SortKey::column);
  for (LogicalOver::Function& function : over.functions) {
    std::ranges::for_each(function.arguments, visit);
    if (function.filter) visit(*function.filter);
    if (function.range_key) visit(function.range_key->column);
    for (LogicalOver::Edge* edge : {&function.start, &function.end}) {
      if (edge->kind == LogicalOver::Edge::Kind::kValue) visit(edge->column);
    }
  }
}

// (a AND b) OR (a AND c) has a, which may be all that joins two tables.
void AppendCommonParts(const BoundExpression& any, BoundExpressions& parts) {
  const auto parts_of = [](const BoundExpression& side) {
    return side.kind == Node::kAll ? std::span(side.operands) : std::span(&side, 1);
  };
  for (const BoundExpression& part : parts_of(any.operands.front())) {
    const auto has_it = [&](const BoundExpression& side) {
      return std::ranges::count(parts_of(side), part) > 0;
    };
    if (part.kind == Node::kComparison && std::ranges::all_of(any.operands, has_it) &&
        std::ranges::count(parts, part) == 0)
      parts.push_back(part);
  }
}

}  // namespace

ColumnSet ColumnsGivenBy(const LogicalPlan& plan) {
  ColumnSet columns(plan.made.begin(), plan.made.end());
  if (plan.As<LogicalAggregate>() != nullptr || plan.As<LogicalUnion>() != nullptr) return columns;
  for (const LogicalPlan& input : plan.inputs) columns.merge(ColumnsGivenBy(input));
  return columns;
}

void AddColumnsOf(const BoundExpression& expression, ColumnSet& columns) {
  expression.ForEachPart([&](const BoundExpression& part) {
    if (part.is_column()) columns.insert(part.column);
  });
}

bool ReadsOnly(const BoundExpression& expression, const ColumnSet& columns) {
  return !expression.ReadsAny([&](uint32_t column) { return !columns.contains(column); });
}

void ForEachColumnOf(BoundExpression& expression, VisitColumn visit) {
  expression.ForEachPart([&](BoundExpression& part) {
    if (part.is_column()) visit(part.column);
  });
}

void ForEachExpression(LogicalPlan::Operator& op, absl::FunctionRef<void(BoundExpression&)> visit) {
  if (auto* filter = std::get_if<LogicalFilter>(&op)) visit(filter->condition);
  if (auto* project = std::get_if<LogicalProject>(&op))
    std::ranges::for_each(project->columns, visit);
  if (auto* aggregate = std::get_if<LogicalAggregate>(&op)) {
    std::ranges::for_each(aggregate->keys, visit);
    for (LogicalAggregate::State& state : aggregate->states) {
      std::ranges::for_each(state.arguments, visit);
      if (state.filter) visit(*state.filter);
    }
  }
  if (auto* join = std::get_if<LogicalJoin>(&op)) {
    std::ranges::for_each(join->conditions, visit);
    for (auto* predicates : {&join->keys, &join->bounds}) {
      for (LogicalJoin::Predicate& each : *predicates) {
        visit(each.left);
        visit(each.right);
      }
    }
  }
}

void ForEachReference(LogicalPlan::Operator& op, VisitColumn visit) {
  ForEachExpression(op, [&](BoundExpression& expression) { ForEachColumnOf(expression, visit); });
  if (auto* sort = std::get_if<LogicalSort>(&op))
    std::ranges::for_each(sort->keys, visit, &SortKey::column);
  if (auto* over = std::get_if<LogicalOver>(&op)) VisitColumnsOf(*over, visit);
  if (auto* all = std::get_if<LogicalUnion>(&op)) {
    for (std::vector<uint32_t>& columns : all->columns) std::ranges::for_each(columns, visit);
  }
}

BoundExpression AllOf(BoundExpressions parts) {
  return parts.size() == 1 ? std::move(parts[0])
                           : BoundExpression::Of(Node::kAll, Type::kBool, std::move(parts));
}

void SplitConjuncts(BoundExpression condition, BoundExpressions& parts) {
  if (condition.kind == Node::kAll) {
    for (BoundExpression& part : condition.operands) SplitConjuncts(std::move(part), parts);
    return;
  }
  if (condition.kind == Node::kAny) AppendCommonParts(condition, parts);
  if (!condition.is_constant() || condition.value.number != 1)
    parts.push_back(std::move(condition));
}

std::optional<LogicalJoin::Predicate> SidesOf(const BoundExpression& test, const ColumnSet& left,
                                              const ColumnSet& right) {
  if (test.kind != Node::kComparison) return std::nullopt;
  const BoundExpression& first = test.operands[0];
  const BoundExpression& second = test.operands[1];
  if (ReadsOnly(first, left) && ReadsOnly(second, right)) return {{first, test.comparison, second}};
  if (ReadsOnly(second, left) && ReadsOnly(first, right))
    return {{second, Mirrored(test.comparison), first}};
  return std::nullopt;
}

void StackFilter(BoundExpressions conditions, LogicalPlan& plan) {
  if (conditions.empty()) return;
  plan.Stack(LogicalFilter{AllOf(std::move(conditions))}, {});
  plan.rows = plan.inputs.front().rows;
}

}  // namespace millrace

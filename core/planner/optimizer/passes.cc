#include "core/planner/optimizer/passes.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

using Node = BoundExpression::Kind;
using VisitColumn = absl::FunctionRef<void(uint32_t&)>;

void VisitColumnsOf(BoundExpression& expression, VisitColumn visit) {
  expression.ForEachPart([&](BoundExpression& part) {
    if (part.is_column()) visit(part.column);
  });
}

void VisitColumnsOf(BoundExpressions& expressions, VisitColumn visit) {
  for (BoundExpression& each : expressions) VisitColumnsOf(each, visit);
}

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

BoundExpression AllOf(BoundExpressions parts) {
  return parts.size() == 1 ? std::move(parts[0])
                           : BoundExpression::Of(Node::kAll, Type::kBool, std::move(parts));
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
  if (expression.is_column()) return columns.contains(expression.column);
  return std::ranges::all_of(expression.operands,
                             [&](const BoundExpression& part) { return ReadsOnly(part, columns); });
}

void ForEachReference(LogicalPlan::Operator& op, VisitColumn visit) {
  if (auto* filter = std::get_if<LogicalFilter>(&op)) VisitColumnsOf(filter->condition, visit);
  if (auto* project = std::get_if<LogicalProject>(&op)) VisitColumnsOf(project->columns, visit);
  if (auto* sort = std::get_if<LogicalSort>(&op))
    std::ranges::for_each(sort->keys, visit, &SortKey::column);
  if (auto* over = std::get_if<LogicalOver>(&op)) VisitColumnsOf(*over, visit);
  if (auto* all = std::get_if<LogicalUnion>(&op)) {
    for (std::vector<uint32_t>& columns : all->columns) std::ranges::for_each(columns, visit);
  }
  if (auto* aggregate = std::get_if<LogicalAggregate>(&op)) {
    VisitColumnsOf(aggregate->keys, visit);
    for (LogicalAggregate::State& state : aggregate->states) {
      VisitColumnsOf(state.arguments, visit);
      if (state.filter) VisitColumnsOf(*state.filter, visit);
    }
  }
  if (auto* join = std::get_if<LogicalJoin>(&op)) {
    VisitColumnsOf(join->conditions, visit);
    for (auto* predicates : {&join->keys, &join->bounds}) {
      for (LogicalJoin::Predicate& each : *predicates) {
        VisitColumnsOf(each.left, visit);
        VisitColumnsOf(each.right, visit);
      }
    }
  }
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

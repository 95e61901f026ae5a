#include <algorithm>

#include "core/planner/optimizer/passes.h"

namespace millrace {
namespace {

// The most that `condition` lets a column be.
uint64_t FindGreatest(const BoundExpression& condition, uint32_t column) {
  BoundExpressions parts;
  SplitConjuncts(condition, parts);
  uint64_t greatest = kNoLimit;
  for (const BoundExpression& part : parts) {
    const std::optional<LogicalJoin::Predicate> sides = SidesOf(part, {column}, {});
    if (!sides || !sides->right.is_constant() || sides->comparison > Comparison::kEqual) continue;
    const BoundExpression* left = &sides->left;
    while (left->kind == BoundExpression::Kind::kCast) left = &left->operands.front();
    if (const double limit = sides->right.value.number; left->is_column() && limit < UINT32_MAX)
      greatest = std::min(greatest, static_cast<uint64_t>(std::max(limit, 1.0)));
  }
  return greatest;
}

}  // namespace

void LimitRanks(LogicalPlan& plan) {
  for (LogicalPlan& input : plan.inputs) LimitRanks(input);
  const auto* filter = plan.As<LogicalFilter>();
  auto* over = filter != nullptr ? plan.inputs[0].As<LogicalOver>() : nullptr;
  if (over == nullptr || over->functions.size() != 1) return;
  using enum LogicalOver::Function::Kind;
  if (const auto kind = over->functions[0].kind; kind == kRowNumber || kind == kRank)
    over->most_ranks = FindGreatest(filter->condition, plan.inputs[0].made[0]);
}

}  // namespace millrace

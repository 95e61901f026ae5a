// Sizes here are guesses, from the rows of each table. They choose a plan, and never an answer.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/planner/optimizer/passes.h"

namespace millrace {
namespace {

using JoinKind = LogicalJoin::Kind;

constexpr double kShareThatPasses = 0.3;
constexpr double kShareOfGroups = 0.1;

bool IsEquality(const BoundExpression& condition) {
  return condition.kind == BoundExpression::Kind::kComparison &&
         condition.comparison == Comparison::kEqual;
}

bool IsPlainInnerJoin(const LogicalPlan& plan) {
  const auto* join = plan.As<LogicalJoin>();
  return join != nullptr && join->kind == JoinKind::kInner && !join->is_as_of;
}

// Moves the equalities between the two sides to `keys`, and copies inequalities to `bounds`.
void FindKeys(LogicalPlan& plan) {
  auto& join = std::get<LogicalJoin>(plan.op);
  const ColumnSet left = ColumnsGivenBy(plan.inputs[0]);
  const ColumnSet right = ColumnsGivenBy(plan.inputs[1]);
  std::erase_if(join.conditions, [&](const BoundExpression& test) {
    std::optional<LogicalJoin::Predicate> sides = SidesOf(test, left, right);
    if (!sides) return false;
    if (IsEquality(test) || !IsString(sides->left.type))
      (IsEquality(test) ? join.keys : join.bounds).push_back(*std::move(sides));
    return IsEquality(test);
  });
}

// Joins the inputs of some inner joins one by one onto the largest, which is then never held. The
// next is always that which should give the fewest rows.
class JoinOrder {
 public:
  explicit JoinOrder(LogicalPlan joins) {
    Gather(std::move(joins));
    for (const BoundExpression& condition : conditions_) {
      if (IsEquality(condition)) NoteEquality(condition);
    }
  }

  LogicalPlan Build() {
    Input joined = Take(
        std::ranges::max_element(inputs_, {}, [](const Input& each) { return each.plan.rows; }));
    while (!inputs_.empty()) {
      const auto rows_with = [&](const Input& next) { return EstimateRows(joined, next); };
      Input next = Take(std::ranges::min_element(inputs_, {}, rows_with));
      const double rows = rows_with(next);
      joined.columns.merge(next.columns);
      LogicalJoin join;
      std::erase_if(conditions_, [&](const BoundExpression& condition) {
        const bool applies = ReadsOnly(condition, joined.columns);
        if (applies) join.conditions.push_back(condition);
        return applies;
      });
      joined.plan.Stack(std::move(join), {});
      joined.plan.inputs.push_back(std::move(next.plan));
      joined.plan.rows = rows;
      FindKeys(joined.plan);
    }
    return std::move(joined.plan);
  }

 private:
  struct Input {
    LogicalPlan plan;
    ColumnSet columns;
  };

  void Gather(LogicalPlan plan) {
    if (!IsPlainInnerJoin(plan)) {
      PlanJoins(plan);
      ColumnSet columns = ColumnsGivenBy(plan);
      const LogicalPlan* unfiltered = &plan;
      while (unfiltered->As<LogicalFilter>() != nullptr ||
             unfiltered->As<LogicalProject>() != nullptr)
        unfiltered = &unfiltered->inputs.front();
      for (const uint32_t column : columns) distinct_[column] = std::max(unfiltered->rows, 1.0);
      inputs_.push_back({std::move(plan), std::move(columns)});
      return;
    }
    for (LogicalPlan& input : plan.inputs) Gather(std::move(input));
    std::ranges::move(plan.As<LogicalJoin>()->conditions, std::back_inserter(conditions_));
  }

  // Columns that are equated have no more distinct values than the smallest of their tables has
  // rows.
  void NoteEquality(const BoundExpression& equality) {
    ColumnSet group;
    AddColumnsOf(equality, group);
    std::erase_if(equated_, [&](ColumnSet& other) {
      const bool overlaps =
          std::ranges::any_of(other, [&](uint32_t each) { return group.contains(each); });
      if (overlaps) group.merge(other);
      return overlaps;
    });
    const double fewest = DistinctValues(group);
    for (const uint32_t column : group) distinct_[column] = fewest;
    equated_.push_back(std::move(group));
  }

  double DistinctValues(const ColumnSet& columns) const {
    double fewest = kInfinity;
    for (const uint32_t column : columns) fewest = std::min(fewest, distinct_.at(column));
    return fewest;
  }

  double EstimateRows(const Input& joined, const Input& next) const {
    double divisor = 1;
    for (const BoundExpression& condition : conditions_) {
      ColumnSet columns;
      AddColumnsOf(condition, columns);
      const auto is_given = [&](uint32_t each) {
        return joined.columns.contains(each) || next.columns.contains(each);
      };
      if (std::ranges::all_of(columns, is_given))
        divisor = std::max(divisor,
                           IsEquality(condition) ? DistinctValues(columns) : 1 / kShareThatPasses);
    }
    return std::max(joined.plan.rows, 1.0) * std::max(next.plan.rows, 1.0) / divisor;
  }

  Input Take(std::vector<Input>::iterator chosen) {
    Input taken = std::move(*chosen);
    inputs_.erase(chosen);
    return taken;
  }

  std::vector<Input> inputs_;
  BoundExpressions conditions_;
  std::map<uint32_t, double> distinct_;
  std::vector<ColumnSet> equated_;
};

void PlanOtherJoin(LogicalPlan& plan, LogicalJoin& join) {
  constexpr std::pair<JoinKind, JoinKind> kMirrors[] = {{JoinKind::kLeft, JoinKind::kRight},
                                                        {JoinKind::kRight, JoinKind::kLeft},
                                                        {JoinKind::kFull, JoinKind::kFull},
                                                        {JoinKind::kSemi, JoinKind::kRightSemi},
                                                        {JoinKind::kAnti, JoinKind::kRightAnti}};
  const double left = plan.inputs[0].rows;
  const double right = plan.inputs[1].rows;
  const auto* mirror =
      std::ranges::find(kMirrors, join.kind, &std::pair<JoinKind, JoinKind>::first);
  const bool is_free = mirror != std::end(kMirrors) && !join.is_as_of && !join.conditions.empty();
  plan.rows = is_free && join.gives_pairs() ? std::max(left, right) : left;
  if (is_free && right > left) {
    join.kind = mirror->second;
    std::swap(plan.inputs[0], plan.inputs[1]);
  }
  FindKeys(plan);
}

}  // namespace

void PlanJoins(LogicalPlan& plan) {
  if (IsPlainInnerJoin(plan)) {
    plan = JoinOrder(std::move(plan)).Build();
    return;
  }
  if (const auto* values = plan.As<LogicalValues>())
    plan.rows = static_cast<double>(values->rows.size());
  if (plan.inputs.empty()) return;
  plan.rows = 0;
  for (LogicalPlan& input : plan.inputs) {
    PlanJoins(input);
    plan.rows += input.rows;
  }
  if (auto* join = plan.As<LogicalJoin>()) PlanOtherJoin(plan, *join);
  if (plan.As<LogicalFilter>() != nullptr) plan.rows *= kShareThatPasses;
  if (const auto* sort = plan.As<LogicalSort>())
    plan.rows = std::min(plan.rows, static_cast<double>(sort->limit));
  if (const auto* aggregate = plan.As<LogicalAggregate>())
    plan.rows = aggregate->keys.empty() ? 1 : plan.rows * kShareOfGroups;
}

}  // namespace millrace

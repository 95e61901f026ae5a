#include <algorithm>
#include <map>
#include <utility>

#include "core/planner/optimizer/optimizer.h"
#include "core/planner/optimizer/passes.h"

namespace millrace {
namespace {

// The columns that an operator gives, in order.
struct Layout {
  void Add(uint32_t column, Type type) {
    places[column] = static_cast<uint32_t>(types.size());
    numbers.push_back(column);
    types.push_back(type);
  }

  void AddMade(const LogicalPlan& plan) {
    for (size_t i = 0; i < plan.made.size(); ++i) Add(plan.made[i], plan.types[i]);
  }

  // Also turns `columns` into their places there.
  void AddFrom(const Layout& input, std::vector<uint32_t>& columns) {
    for (uint32_t& column : columns) {
      const uint32_t place = input.places.at(column);
      Add(std::exchange(column, place), input.types[place]);
    }
  }

  void Resolve(uint32_t& column) const { column = places.at(column); }
  void Resolve(BoundExpression& expression) const {
    ForEachColumnOf(expression, [&](uint32_t& column) { Resolve(column); });
  }

  std::map<uint32_t, uint32_t> places;
  std::vector<uint32_t> numbers;
  std::vector<Type> types;
};

void ResolveJoin(LogicalJoin& join, const Layout& left, const Layout& right, Layout& own) {
  own.AddFrom(left, join.left_columns);
  own.AddFrom(right, join.right_columns);
  for (BoundExpression& condition : join.conditions) own.Resolve(condition);
  for (auto* predicates : {&join.keys, &join.bounds}) {
    for (LogicalJoin::Predicate& each : *predicates) {
      left.Resolve(each.left);
      right.Resolve(each.right);
    }
  }
}

Layout ResolveOperator(LogicalPlan& plan) {
  std::vector<Layout> inputs;
  inputs.reserve(plan.inputs.size());
  for (LogicalPlan& input : plan.inputs) inputs.push_back(ResolveOperator(input));
  Layout own;
  const bool reads_own = plan.As<LogicalProject>() != nullptr || plan.As<LogicalOver>() != nullptr;
  const Layout* read = reads_own ? &own : inputs.data();
  if (plan.As<LogicalFilter>() != nullptr) own = inputs[0];
  if (auto* sort = plan.As<LogicalSort>()) own.AddFrom(inputs[0], sort->columns);
  if (auto* project = plan.As<LogicalProject>()) own.AddFrom(inputs[0], *project->kept);
  if (auto* over = plan.As<LogicalOver>()) own.AddFrom(inputs[0], over->columns);
  if (auto* join = plan.As<LogicalJoin>()) {
    ResolveJoin(*join, inputs[0], inputs[1], own);
    read = nullptr;
  }
  if (auto* all = plan.As<LogicalUnion>()) {
    for (size_t i = 0; i < inputs.size(); ++i) Layout().AddFrom(inputs[i], all->columns[i]);
    read = nullptr;
  }
  own.AddMade(plan);
  if (read != nullptr) ForEachReference(plan.op, [&](uint32_t& column) { read->Resolve(column); });
  plan.types = own.types;
  plan.made = own.numbers;
  return own;
}

}  // namespace

void ResolveColumns(LogicalPlan& plan) { ResolveOperator(plan); }

}  // namespace millrace

#include "core/planner/optimizer.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

// Most groupings ask for count() beside a sum or a mean, which can give it without another pass.
void CountRowsInASum(LogicalAggregate& aggregate) {
  auto& states = aggregate.states;
  const auto index_of = [&](std::string_view tag) {
    return static_cast<uint32_t>(std::ranges::find(states, tag, &LogicalAggregate::State::tag) -
                                 states.begin());
  };
  const uint32_t sum = index_of(kSumState);
  const uint32_t count = index_of(kRowCountState);
  if (sum == states.size()) return;
  states[sum].tag = kSumAndRowCountState;
  if (count == states.size()) return;
  for (LogicalAggregate::Output& output : aggregate.outputs) {
    if (output.state == count) output = {sum, {Finalizer::Kind::kRows}};
    output.state -= output.state > count;
  }
  states.erase(states.begin() + count);
}

}  // namespace

void Optimize(LogicalPlan& plan) {
  for (LogicalPlan& input : plan.inputs) Optimize(input);
  if (auto* aggregate = std::get_if<LogicalAggregate>(&plan.op);
      aggregate != nullptr && !aggregate->keys.empty()) {
    CountRowsInASum(*aggregate);
    aggregate->exchange = Exchange::kByHash;
  }
  if (const auto* project = std::get_if<LogicalProject>(&plan.op);
      project != nullptr && project->columns.empty()) {
    LogicalPlan input = std::move(plan.inputs.front());
    plan = std::move(input);
  }
}

}  // namespace millrace

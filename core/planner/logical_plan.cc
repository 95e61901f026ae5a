#include "core/planner/logical_plan.h"

#include <utility>

namespace millrace {

void LogicalPlan::Stack(Operator top, std::vector<Type> top_types) {
  LogicalPlan stacked{std::move(top), std::move(top_types)};
  stacked.inputs.push_back(std::move(*this));
  *this = std::move(stacked);
}

void LogicalPlan::Unstack() {
  LogicalPlan input = std::move(inputs.front());
  *this = std::move(input);
}

Schema QueryPlan::MakeSchema() const {
  Schema schema;
  schema.SetZone(zone);
  for (size_t i = 0; i < names.size(); ++i) schema.Add(names[i], root.types[i]).IgnoreError();
  return schema;
}

}  // namespace millrace

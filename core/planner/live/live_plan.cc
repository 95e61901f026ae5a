#include "core/planner/live/live_plan.h"

#include "core/planner/optimizer/passes.h"

namespace millrace {

NamedColumns LivePlan::ColumnsOf(const LogicalPlan& plan) const {
  NamedColumns columns;
  for (size_t i = 0; i < plan.made.size(); ++i) {
    columns.push_back(plan.made[i] == kUnusedColumn ? NamedColumn() : all_columns[plan.made[i]]);
    columns.back().type = plan.types[i];
  }
  return columns;
}

Schema LivePlan::MakeResultSchema() const {
  Schema schema = reading.MakeSchema();
  for (size_t i = 0; i < traits.size(); ++i) schema.SetTrait(i, traits[i]);
  return schema;
}

}  // namespace millrace

// SQL's window functions.

#pragma once

#include <optional>
#include <vector>

#include "core/planner/sql/aggregate_calls.h"
#include "core/planner/sql/relation.h"

namespace millrace::sql {

// A window as it is written, with its parts bound.
struct BoundWindow {
  std::vector<Value> partition;
  std::vector<OrderKey> order;
  Frame frame;
  Value start_distance;
  Value end_distance;
};

// One call, which is yet to be put in a plan.
struct WindowCall {
  uint32_t AddOperand(BoundExpression operand);

  LogicalOver over;  // It has one function, and its columns are places among `operands`.
  BoundExpressions operands;
  BoundExpression result;  // The column that it is to fill.
};

bool IsWindowFunction(std::string_view name);
void ListWindowFunctions(std::vector<FunctionInfo>& list);

// For one of those or an aggregate. It fills `out`, and gives the call's value.
Value BindWindowCall(Context& context, AggregateCall call, bool ignores_nulls, BoundWindow window,
                     std::string name, WindowCall& out);

// Calls that have the same partitions and order share an operator.
void StackWindowCalls(std::vector<WindowCall> calls, Relation& relation);

}  // namespace millrace::sql

// SQL's aggregates, each in terms of a state of core/function.

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/planner/sql/context.h"

namespace millrace::sql {

struct OrderKey {
  Value value;
  bool descending = false;
  bool nulls_first = false;
};

// A call as it is written, with its parts bound.
struct AggregateCall {
  std::string_view name;
  size_t offset = 0;
  std::vector<Value> arguments;
  bool is_distinct = false;
  std::vector<OrderKey> order;
  std::optional<Value> filter;
  std::optional<Value> time;  // Of its rows, if they have a time column.
};

struct AggregateBinding {
  // The value of the call, from the column that `output` fills.
  Value ValueOf(const Context& context, BoundExpression column, size_t offset) const;

  LogicalAggregate::State state;
  LogicalAggregate::Output output;
  Type stored = Type::kNumber;
  SqlType type;
};

bool IsAggregate(std::string_view name);
bool IsApproximate(std::string_view name);
void ListAggregates(std::vector<FunctionInfo>& list);

AggregateBinding BindAggregate(Context& context, AggregateCall call);

// One value that is in the order of all of `keys`, with any null last.
BoundExpression RankBy(Context& context, std::vector<OrderKey> keys);

}  // namespace millrace::sql

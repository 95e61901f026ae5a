#pragma once

#include <string>

#include "core/function/aggregate/accumulator.h"
#include "core/planner/binder.h"

namespace millrace {

// What a call such as p99(ms) keeps for each group, and what it reads from that.
struct AggregateCall {
  StateKind state = StateKind::kRowCount;
  ExprPtr argument;  // Null for count() and rate().
  ExprPtr order;     // For first() and last(), if one was given.

  // Equal for calls that can share a state.
  std::string state_fingerprint;

  Reading reading;
  bool per_second = false;
  Type type = Type::kNumber;
};

// `rows` binds the call's arguments.
absl::StatusOr<AggregateCall> BindAggregateCall(const Binder& rows, const ParsedExpression& call);

}  // namespace millrace

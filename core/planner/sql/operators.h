// SQL's operators, on values that have been bound. `offset` is the operator's.

#pragma once

#include <string_view>
#include <vector>

#include "core/planner/sql/context.h"

namespace millrace::sql {

// `spelling` is that of an Expression::Kind::kOperator.
Value ApplyOperator(Context& context, std::string_view spelling, std::vector<Value> operands,
                    size_t offset);

// One of + - * / // % ^.
Value Compute(Context& context, std::string_view operation, Value left, Value right, size_t offset);

Value Compare(Context& context, Comparison comparison, Value left, Value right, size_t offset);

// Conditions and their values in turn, and then the value if none holds.
Value Choose(Context& context, std::vector<Value> operands, size_t offset);

Value AtTimeZone(Context& context, Value time, const Value& zone, size_t offset);

// Of a constant. It is UTC after a fault.
TimeZone RequireZone(Context& context, const Value& name);

BoundExpressions BoundOf(std::vector<Value> values);

}  // namespace millrace::sql

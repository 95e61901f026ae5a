// The casts that are made without being written.

#pragma once

#include <span>

#include "core/planner/sql/casts.h"

namespace millrace::sql {

// Gives all of `values` the type that they can share without a CAST, and returns it. For a test of
// equality, text can also become what it is compared with.
enum class Coercion : uint8_t { kChoice, kEquality, kOrder };
SqlType Unify(Context& context, std::span<Value> values, Coercion coercion, size_t offset);

// Each of these requires a type of its family, and leaves one as it is. A null stays one, except
// that it becomes a BOOLEAN or a VARCHAR.
Value AsCondition(Context& context, Value value);
Value AsText(Context& context, Value value);
Value AsAnyText(Context& context, Value value);  // Any plain value is cast.
Value AsNumeric(Context& context, Value value);
Value AsTime(Context& context, Value value);
Value AsInterval(Context& context, Value value);

Value AsDouble(Context& context, Value value);

// One whose stored values are in the order of what they mean.
Value AsOrdered(Context& context, Value value);

// As a result has it. Each time is an instant, and an interval is milliseconds.
Value AsResult(Context& context, Value value);

// Requires a constant that is not null, and otherwise gives nothing.
std::optional<Constant> RequireConstant(Context& context, const Value& value,
                                        std::string_view what);

// It must be constant. It is zero after a fault.
Interval RequireInterval(Context& context, Value value, std::string_view what);

}  // namespace millrace::sql

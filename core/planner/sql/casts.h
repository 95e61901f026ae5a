// From one of SQL's types to another.

#pragma once

#include <span>

#include "core/planner/sql/context.h"

namespace millrace::sql {

// As CAST does or, if it `tries`, TRY_CAST.
Value Cast(Context& context, Value value, SqlType type, bool tries = false);

// For a cast as it is written, whose type may be one of the narrower ones.
Value CastAsWritten(Context& context, Value value, const Expression& cast);

// Gives all of `values` the type that they can share without a CAST, and returns it. For a test of
// equality, text can also become what it is compared with.
enum class Meeting : uint8_t { kChoice, kEquality, kOrder };
SqlType Unify(Context& context, std::span<Value> values, Meeting meeting, size_t offset);

// Each of these requires a type of its family, and leaves one as it is. A null stays one, except
// that it becomes a BOOLEAN or a VARCHAR.
Value AsCondition(Context& context, Value value);
Value AsText(Context& context, Value value);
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

// That in which a time of this type has its days.
TimeZone ZoneOf(const Context& context, SqlType type);

// The whole months, whole days and milliseconds of an interval.
struct IntervalParts {
  BoundExpression months;
  BoundExpression days;
  BoundExpression ms;
};
IntervalParts PartsOf(Context& context, const Value& interval);

// Of a constant one. It is zero after a fault.
Interval RequireInterval(Context& context, Value value, std::string_view what);

// As a decimal of that many places. Halves go away from zero.
Value Rounded(const Context& context, Value value, size_t scale);

// From the milliseconds that a column of epoch numbers is stored in.
BoundExpression InOwnUnit(const Context& context, const Value& column);

}  // namespace millrace::sql

// From one of SQL's types to another.

#pragma once

#include "core/planner/sql/context.h"

namespace millrace::sql {

// As CAST does or, if it `tries`, TRY_CAST.
Value Cast(Context& context, Value value, SqlType type, bool tries = false);

// For a cast as it is written, whose type may be one of the narrower ones.
Value CastAsWritten(Context& context, Value value, const Expression& cast);

Value EpochToTime(Context& context, Value number);

// Refuses an interval of months.
Value InMilliseconds(Context& context, Value interval);

// That in which a time of this type has its days.
TimeZone ZoneOf(const Context& context, SqlType type);

// The whole months, whole days and milliseconds of an interval.
struct IntervalParts {
  BoundExpression months;
  BoundExpression days;
  BoundExpression ms;
};
IntervalParts PartsOf(Context& context, const Value& interval);

// As a decimal of that many places. Halves go away from zero.
Value Rounded(const Context& context, Value value, size_t scale);

// From the milliseconds that a column of epoch numbers is stored in.
BoundExpression InOwnUnit(const Context& context, const Value& column);

}  // namespace millrace::sql

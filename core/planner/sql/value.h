#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/time/time_unit.h"
#include "core/planner/bound_expression.h"
#include "core/vector/schema.h"

namespace millrace::sql {

// SQL tells more types apart than columns do.
struct SqlType {
  // Where two numbers or two times meet, the later here is the type of both.
  enum Id : uint8_t {
    kNull,  // Of NULL, and of a column that has had no value. It suits any other.
    kBoolean,
    kBigInt,
    kHugeInt,
    kNumber,  // An inferred float64, which DuckDB would take for BIGINT if it is always whole.
    kDouble,
    kDate,  // These two hold what a clock reads, as if it were in UTC.
    kTimestamp,
    kTimestampTz,
    kVarchar,
    kInterval,  // It holds a multiple of `unit`.
  };

  // NOLINTNEXTLINE(google-explicit-constructor): all but intervals are no more than their id.
  SqlType(Id id = kNull) : id(id) {}

  static SqlType OfColumn(Type type, Schema::Trait trait, bool is_inferred);
  static SqlType IntervalOf(Interval unit, bool has_days = false);

  bool is_integer() const { return id == kBigInt || id == kHugeInt; }
  bool is_numeric() const { return id >= kBigInt && id <= kDouble; }
  bool is_time() const { return id >= kDate && id <= kTimestampTz; }

  // It is a number as it was written, and serves as a time too.
  bool is_epoch() const {
    return written >= Schema::Trait::kSeconds && written <= Schema::Trait::kMicroseconds;
  }

  Type stored() const;
  std::string_view name() const;

  friend bool operator==(const SqlType&, const SqlType&) = default;

  Id id;
  Schema::Trait written = Schema::Trait::kNone;  // If it is a value of an inferred column.
  Interval unit;

  bool has_days =
      false;  // It is in milliseconds, of which each 24 hours are a day of the calendar.
};

// An expression that has been bound.
struct Value {
  bool is(SqlType::Id id) const { return type.id == id; }
  bool is_constant() const { return bound.is_constant(); }

  BoundExpression bound;
  SqlType type;
  size_t offset = 0;
  // It takes the type that its place calls for, as text in quotes and a parameter do.
  bool adapts = false;
  // Of a constant such as 0.06, which DuckDB computes with exactly: its places after the point.
  size_t scale = 0;
};

}  // namespace millrace::sql

#include "core/planner/sql/value.h"

namespace millrace::sql {

SqlType SqlType::OfColumn(Type type, Schema::Trait trait, bool is_inferred) {
  using enum Schema::Trait;
  if (trait == kUntyped) return kNull;
  if (trait == kDays || trait == kClocks) return trait == kDays ? kDate : kTimestamp;
  SqlType column(kVarchar);
  column.written = trait;
  if (type == Type::kNumber) column.id = is_inferred ? kNumber : kDouble;
  if (type == Type::kDate) column.id = column.is_epoch() ? kNumber : kTimestampTz;
  if (type == Type::kBool) column.id = kBoolean;
  if (type == Type::kInteger) column.id = kBigInt;
  if (type == Type::kHugeInt) column.id = kHugeInt;
  return column;
}

SqlType SqlType::IntervalOf(Interval unit, bool has_days) {
  SqlType type(kInterval);
  type.unit = unit;
  type.has_days = has_days;
  return type;
}

Type SqlType::stored() const {
  if (is_time()) return Type::kDate;
  switch (id) {
    case kBoolean: return Type::kBool;
    case kBigInt: return Type::kInteger;
    case kHugeInt: return Type::kHugeInt;
    case kVarchar: return Type::kCategory;
    default: return Type::kNumber;
  }
}

std::string_view SqlType::name() const {
  constexpr std::string_view kNames[] = {"NULL",    "BOOLEAN",   "BIGINT",
                                         "HUGEINT", "DOUBLE",    "DOUBLE",
                                         "DATE",    "TIMESTAMP", "TIMESTAMP WITH TIME ZONE",
                                         "VARCHAR", "INTERVAL"};
  return kNames[id];
}

}  // namespace millrace::sql

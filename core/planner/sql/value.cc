#include "core/planner/sql/value.h"

namespace millrace::sql {

SqlType SqlType::OfColumn(Type type, bool is_inferred) {
  switch (type) {
    case Type::kNumber: return is_inferred ? kNumber : kDouble;
    case Type::kDate: return kTimestampTz;
    case Type::kBool: return kBoolean;
    case Type::kInteger: return kBigInt;
    case Type::kHugeInt: return kHugeInt;
    default: return kVarchar;
  }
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

#include "core/runtime/ingest/zone_filter.h"

#include "core/execution/expression/evaluator.h"

namespace millrace {

bool MayHoldInZones(const BoundExpression& condition, const DecodeSpec& spec, ZoneOf zone_of) {
  Columns zones(spec.columns.size());
  condition.ForEachPart([&](const BoundExpression& part) {
    if (!part.is_column() || zones[part.column] != nullptr) return;
    zones[part.column] = std::make_shared<Column>(PhysicalType::kFloat64);
    zones[part.column]->zone = zone_of(spec.columns[part.column]);
  });
  return MayHold(condition, zones);
}

}  // namespace millrace

#pragma once

#include "core/formats/common/read_needs.h"
#include "core/runtime/stream_spec.h"

namespace millrace {

// False only if `condition`, which is over the columns of `spec`, holds for none of the rows.
bool MayHoldInZones(const BoundExpression& condition, const DecodeSpec& spec, ZoneOf zone_of);

inline bool MayPassWhere(const StreamSpec& spec, ZoneOf zone_of) {
  return !spec.where || MayHoldInZones(*spec.where, spec.decode, zone_of);
}

}  // namespace millrace

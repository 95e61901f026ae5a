#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/simd/number_kernels.h"
#include "core/formats/common/decode_spec.h"

namespace millrace {

// Gives bounds on the values that a column would have, in some rows that are yet to be read.
using ZoneOf = absl::FunctionRef<Bounds(const ColumnSpec& column)>;

// False only if none of those rows can be wanted.
using ZoneFilter = std::function<bool(ZoneOf zone_of)>;

// What is wanted of a file that can be read in parts. By default that is all of it.
struct ReadNeeds {
  static ReadNeeds Of(const DecodeSpec& spec, ZoneFilter filter) {
    if (spec.openness == Openness::kGaining) return {std::nullopt, std::move(filter)};
    return {spec.columns, std::move(filter)};
  }

  std::optional<std::vector<ColumnSpec>> columns;
  ZoneFilter filter;
};

}  // namespace millrace

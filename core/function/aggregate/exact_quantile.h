#pragma once

#include <cstddef>

#include "core/planner/catalog.h"

namespace millrace {

// Where a quantile lies among one or more values in order, as DuckDB has it.
struct QuantilePlace {
  static QuantilePlace Among(size_t count, const Finalizer& finalizer);

  // From the values at `rank` and, if there is a `fraction`, after it.
  double Between(double low, double high) const {
    return fraction == 0 || low == high ? low : (low * (1 - fraction)) + (high * fraction);
  }

  size_t rank = 0;
  double fraction = 0;
};

}  // namespace millrace

#pragma once

#include <cstdint>

#include "core/base/limits.h"
#include "core/base/status.h"

namespace millrace {

inline absl::Status QueryTooLarge(uint64_t max_bytes) {
  if (max_bytes == kMaxPartialBytes)
    return LimitExceeded("a query's groups or rows pass the limit of 4 GiB a worker; add a filter");
  return LimitExceeded("a query's groups or rows pass the limit of ", max_bytes / kMiB, " MiB",
                       max_bytes < kMaxQueryBytes ? " that memoryBytes leaves it" : "",
                       "; add a filter or a limit");
}

}  // namespace millrace

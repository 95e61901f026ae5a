#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/common/decode_spec.h"
#include "core/storage/table.h"

namespace millrace {

// The options of a stream, checked.
struct StreamSpec {
  static absl::StatusOr<StreamSpec> Parse(const Json& json);

  // For a host that has read some options of its own. It finishes `options`.
  static absl::StatusOr<StreamSpec> Read(Options& options);

  const Schema& schema() const { return decode.schema; }

  // The latest time in `column` that is to be believed at `now`.
  double Horizon(size_t column, double now) const;

  DecodeSpec decode;

  Json filters;  // `where`, as Filter takes it.
  std::vector<size_t> dedup_columns;
  uint64_t dedup_last = 0;

  Retention retention;
  std::optional<size_t> time_column;
  std::optional<double> max_ahead;  // Infinite if turned off.
};

}  // namespace millrace

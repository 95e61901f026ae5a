#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/common/decode_spec.h"
#include "core/planner/planner.h"
#include "core/runtime/agreed_time.h"
#include "core/storage/table.h"

namespace millrace {

// The options of a stream, checked.
struct StreamSpec {
  static absl::StatusOr<StreamSpec> Parse(const Json& json);

  // For a host that has options of its own among them, which it reads from `options` first.
  static absl::StatusOr<StreamSpec> Read(Options& options);

  // Only one from Parse() can be saved.
  void Save(WireWriter& out) const;
  static StreamSpec Load(WireReader& in);

  const Schema& schema() const { return decode.schema; }
  TableInfo table() const { return {schema(), time_column}; }

  // The latest time in `column` that is to be believed at `now`.
  double Horizon(size_t column, double now) const;

  // For any of its time columns, before the first row.
  AgreedTime NewAgreedTime() const;

  DecodeSpec decode;
  std::optional<BoundExpression> where;
  std::vector<size_t> dedup_columns;
  uint64_t dedup_last = 0;
  Retention retention;
  std::optional<size_t> time_column;
  std::optional<double> max_ahead;  // Infinite if turned off.
  std::string given;                // The options as they were parsed.
};

}  // namespace millrace

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/json.h"
#include "core/execution/operators/filter.h"
#include "core/execution/operators/result.h"

namespace millrace {

// One question, in two steps. Every worker makes its own Query, adds its rows
// and takes a partial result. Any Query made alike then merges those.
class Query {
 public:
  // `spec` is an object. With `agg` or `by` it aggregates, and may have `having`;
  // otherwise it gives rows, of the `select` columns. Both take `filters`, `sort`,
  // `limit` and `params`. `schema` must outlive the query.
  static absl::StatusOr<std::unique_ptr<Query>> Create(const Json& spec, const Schema& schema,
                                                       std::optional<size_t> time_column);

  virtual ~Query() = default;

  const Filter& filter() const { return filter_; }

  // Adds those of `rows` that pass the filter. Ordinals must only rise.
  void Add(const Batch& batch, const Mask& rows) {
    if (const Mask passed = filter_.Apply(batch, rows); !passed.Empty()) AddFiltered(batch, passed);
  }

  // Whether further rows could no longer change the result.
  virtual bool satisfied() const { return false; }

  virtual size_t MemoryBytes() const = 0;

  // Gives the state of the rows added, and starts over.
  absl::StatusOr<std::string> TakePartial();

  // Likewise, but as the result that those rows give by themselves.
  absl::StatusOr<Result> TakeResult();

  // The order of `partials` fixes how sums round.
  virtual absl::StatusOr<Result> Finish(std::span<const std::string_view> partials) = 0;

 private:
  virtual void AddFiltered(const Batch& batch, const Mask& rows) = 0;
  virtual absl::Status SaveAndReset(WireWriter& out) = 0;

  Filter filter_;
};

}  // namespace millrace

#pragma once

#include <memory>
#include <vector>

#include "core/base/json.h"
#include "core/planner/binder.h"

namespace millrace {

// The conditions of a view, all of which a row must meet.
class Filter {
 public:
  // `clauses` is null, or an array of {"where": text, "params": object}.
  static absl::StatusOr<Filter> Create(const Json& clauses, const Schema& schema);

  // Those of `rows` that pass.
  Mask Apply(const Batch& batch, Mask rows) const;

  // False only if the zone maps rule out every row of the block.
  bool MayMatch(const Columns& block) const;

  // See Environment::fault.
  absl::Status fault() const;

 private:
  struct Clause {
    std::unique_ptr<Environment> environment;
    ExprPtr condition;
  };

  std::vector<Clause> clauses_;
};

}  // namespace millrace

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/execution/expression/evaluator.h"
#include "core/execution/operators/aggregate_hash_table.h"
#include "core/planner/logical_plan.h"

namespace millrace {

// What a reading's `having` asks of the keys alone. A series leaves the groups that fail it where
// they lie, and so costs what its own groups do.
class KeyFilter {
 public:
  // `reading` is a whole plan, and must outlive this.
  KeyFilter(const LogicalPlan& reading, double now);
  KeyFilter(const KeyFilter&) = delete;

  bool passes_all() const { return conditions_.empty(); }

  // In rising order. It may give groups that `having` then drops.
  std::vector<uint32_t> Choose(const AggregateHashTable& groups);

 private:
  void Gather(const BoundExpression& condition);
  std::optional<std::string> FindOnlyKey() const;
  void JudgeNewKeys();

  std::span<const Type> types_;  // Of the slice's start, and then the keys.
  std::vector<const BoundExpression*> conditions_;
  std::optional<std::string> only_key_;
  EvaluationContext context_;
  Evaluators evaluators_;
  StringDictionary keys_;  // Each is judged once, however many slices have it.
  std::vector<bool> passes_ = {false};
};

}  // namespace millrace

#include "core/runtime/ingest/row_filter.h"

namespace millrace {
namespace {

using Node = BoundExpression::Kind;

void AddPartsWithout(size_t column, const BoundExpression& condition, BoundExpressions& parts) {
  if (!condition.Reads(column)) return parts.push_back(condition);
  if (condition.kind != Node::kAll) return;
  for (const BoundExpression& part : condition.operands) AddPartsWithout(column, part, parts);
}

}  // namespace

RowFilter::RowFilter(const std::optional<BoundExpression>& condition)
    : condition_(condition),
      whole_(condition ? Evaluator::Create(*condition, context_) : nullptr) {}

Mask RowFilter::Select(const Batch& batch, const Mask& rows) {
  ++batches_;
  return whole_ != nullptr && !rows.Empty() ? whole_->Select(batch, rows) : rows;
}

bool RowFilter::MayPass(const Batch& batch, size_t row, size_t column) {
  Rest& rest = rests_[column];
  if (rest.evaluator == nullptr) {
    rest.condition = {Node::kAll, Type::kBool};
    if (condition_) AddPartsWithout(column, *condition_, rest.condition.operands);
    rest.evaluator = Evaluator::Create(rest.condition, rest_context_);
  }
  if (std::exchange(rest.batch, batches_) != batches_)
    rest.passed = rest.evaluator->Select(batch, Mask::All(batch.size));
  return rest.passed.Has(row);
}

}  // namespace millrace

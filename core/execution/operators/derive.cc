#include "core/execution/operators/derive.h"

#include <algorithm>
#include <utility>

#include "core/execution/operators/sink.h"

namespace millrace {

Derivation::Derivation(std::shared_ptr<const QueryPlan> plan, Snapshot rows)
    : plan_(std::move(plan)),
      columns_(std::get<LogicalProject>(plan_->root.op).columns),
      rows_(std::move(rows)) {
  if (columns_.empty()) return;
  uint64_t count = 0;
  for (std::shared_ptr<const Block>& shared : rows_.blocks) {
    shared = blocks_.emplace_back(std::make_shared<Block>(*shared));
    count += shared->rows;
  }
  least_bytes_ = LeastBytesOfRows(count, std::span(plan_->root.types).last(columns_.size()));
}

absl::StatusOr<bool> Derivation::Step(uint64_t max_bytes) {
  constexpr size_t kRowsPerStep = 128 * kKiB;
  context_.max_bytes = max_bytes;
  for (size_t rows = 0; next_column_ < columns_.size() && !blocks_.empty();) {
    if (std::max(least_bytes_, MemoryBytes()) > max_bytes) {
      return LimitExceeded("the derived columns pass the limit of ", max_bytes / kMiB,
                           " MiB that is left for snapshots on a worker; derive fewer, close other "
                           "snapshots, or raise memoryBytes");
    }
    if (rows >= kRowsPerStep) return false;
    const BoundExpression& column = columns_[next_column_];
    if (next_block_ == 0) BeginColumn(column);
    rows += blocks_[next_block_]->rows;
    AddColumnTo(*blocks_[next_block_], column.type);
    MR_RETURN_IF_ERROR(context_.fault);
    next_block_ = (next_block_ + 1) % blocks_.size();
    next_column_ += next_block_ == 0;
  }
  return true;
}

void Derivation::BeginColumn(const BoundExpression& expression) {
  bytes_ = MemoryBytes();
  evaluator_ = Evaluator::Create(expression, context_);
  writer_.emplace(expression.type);
  labels_ = expression.type == Type::kCategory ? std::make_shared<StringDictionary>() : nullptr;
}

void Derivation::AddColumnTo(Block& block, Type type) {
  auto column = std::make_shared<Column>(type);
  if (labels_ != nullptr) column->labels = labels_;
  column->zone = {};
  column->Reserve(block.rows);
  for (size_t offset = 0; offset < block.rows && context_.fault.ok(); offset += kBatchRows) {
    const Batch batch{&block.columns, offset, std::min(kBatchRows, block.rows - offset)};
    const Vector values = evaluator_->Evaluate(batch, rows_.LiveRows(block, batch));
    writer_->Append(values, batch.size, Mask::All(batch.size), *column);
    if (!values.is_string()) column->zone.Include(values.FindZone(batch.size));
  }
  bytes_ += column->MemoryBytes() + (type == Type::kText ? column->labels->MemoryBytes() : 0);
  block.columns.push_back(std::move(column));
}

}  // namespace millrace

#include "core/execution/operators/derive.h"

#include <algorithm>
#include <utility>

#include "core/execution/expression/evaluator.h"
#include "core/vector/column_writer.h"

namespace millrace {
namespace {

void AddColumn(Type type, Evaluator& evaluator, Snapshot& snapshot) {
  ColumnWriter writer(type);
  const Column first(type);
  for (std::shared_ptr<const Block>& shared : snapshot.blocks) {
    auto block = std::make_shared<Block>(*shared);
    auto column = std::make_shared<Column>(type);
    if (type == Type::kCategory) column->labels = first.labels;
    column->zone = {};
    for (size_t offset = 0; offset < block->rows; offset += kBatchRows) {
      const Batch batch{&block->columns, offset, std::min(kBatchRows, block->rows - offset)};
      const Vector values = evaluator.Evaluate(batch, snapshot.LiveRows(*block, batch));
      writer.Append(values, batch.size, Mask::All(batch.size), *column);
      if (!values.is_string()) column->zone.Include(values.FindZone(batch.size));
    }
    block->columns.push_back(std::move(column));
    shared = std::move(block);
  }
}

}  // namespace

absl::Status Derive(const LogicalProject& project, uint64_t newest, Snapshot& snapshot) {
  snapshot.begin_ordinal = std::max(snapshot.begin_ordinal,
                                    snapshot.end_ordinal - std::min(newest, snapshot.end_ordinal));
  std::erase_if(snapshot.blocks,
                [&](const auto& block) { return block->end_ordinal() <= snapshot.begin_ordinal; });
  EvaluationContext context;
  for (const BoundExpression& column : project.columns)
    AddColumn(column.type, *Evaluator::Create(column, context), snapshot);
  return context.fault;
}

}  // namespace millrace

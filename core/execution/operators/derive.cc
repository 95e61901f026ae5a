#include "core/execution/operators/derive.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/base/options.h"
#include "core/planner/binder.h"
#include "core/vector/column_writer.h"

namespace millrace {
namespace {

void AddColumn(Expr& expr, Snapshot& snapshot) {
  ColumnWriter writer(expr.type());
  const Column first(expr.type());
  for (std::shared_ptr<const Block>& shared : snapshot.blocks) {
    auto block = std::make_shared<Block>(*shared);
    auto column = std::make_shared<Column>(expr.type());
    if (expr.type() == Type::kCategory) column->labels = first.labels;
    for (size_t offset = 0; offset < block->rows; offset += kBatchRows) {
      const Batch batch = snapshot.BatchAt(*block, offset);
      writer.Append(expr.Evaluate(batch), batch.size, Mask::All(batch.size), *column);
    }
    column->zone = {};
    for (const double value : column->numbers) column->zone.Include(value);
    block->columns.push_back(std::move(column));
    shared = std::move(block);
  }
}

}  // namespace

absl::Status Derive(const Json& spec, Schema& schema, Snapshot& snapshot) {
  Options options(spec, "derive");
  const std::vector<NamedText> columns = options.NamedTexts("columns");
  Environment environment{options.Object("params")};
  const uint64_t newest = options.Count("newest").value_or(snapshot.end_position);
  MR_RETURN_IF_ERROR(options.Finish());

  snapshot.begin_position = std::max(
      snapshot.begin_position, snapshot.end_position - std::min(newest, snapshot.end_position));
  std::erase_if(snapshot.blocks, [&](const auto& block) {
    return block->end_position() <= snapshot.begin_position;
  });

  Exprs exprs;
  for (const NamedText& column : columns) {
    MR_ASSIGN_OR_RETURN(exprs.emplace_back(), Compile(column.text, schema, environment));
    MR_RETURN_IF_ERROR(schema.Add(column.name, exprs.back()->type()));
  }
  for (const ExprPtr& expr : exprs) AddColumn(*expr, snapshot);
  return environment.fault;
}

}  // namespace millrace

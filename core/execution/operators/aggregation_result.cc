// From merged groups to the rows that the user asked for.

#include <algorithm>
#include <utility>

#include "core/execution/operators/aggregation.h"
#include "core/vector/column_writer.h"
#include "core/vector/row_key.h"

namespace millrace {

ShapeSpec ShapeSpec::Read(Options& options) {
  return {.having = options.Text("having"),
          .sort = options.Texts("sort"),
          .limit = options.Count("limit").value_or(kNoLimit)};
}

absl::StatusOr<Aggregation::Shape> Aggregation::MakeShape(const ShapeSpec& spec,
                                                          Environment& environment) {
  Shape shape{.limit = spec.limit};
  if (spec.series) {
    shape.slots.push_back(0);
    MR_RETURN_IF_ERROR(shape.schema.Add(spec.time_name, slots_[0].type));
  }
  for (size_t slot = kFirstKeySlot; slot < slots_.size(); ++slot) {
    if (slots_[slot].fingerprint.empty()) MR_RETURN_IF_ERROR(Show(slot, shape));
  }
  if (spec.having) {
    MR_ASSIGN_OR_RETURN(shape.having,
                        BindOverGroups(*spec.having, shape, environment, /*condition=*/true));
  }
  MR_ASSIGN_OR_RETURN(shape.order, ParseSortKeys(spec.sort, shape.schema));
  for (size_t column = 0; column < keys_.size() + spec.series; ++column)
    shape.order.push_back({column});
  return shape;
}

absl::StatusOr<RecordBatch> Aggregation::ReadSlots(std::span<const Totals> totals) {
  RecordBatch frame;
  for (const Slot& slot : slots_) frame.columns.push_back(std::make_shared<Column>(slot.type));
  const auto key_columns = std::span(frame.columns).subspan(kFirstKeySlot, keys_.size());

  for (const auto& [groups, slice_start, seconds_covered] : totals) {
    const size_t first_row = frame.rows();
    frame.columns[0]->numbers.resize(first_row + groups->size(), slice_start);
    for (uint32_t group = 0; group < groups->size(); ++group) {
      if (!DecodeRowKey(groups->key(group), key_columns))
        return BadInput("a partial result has a damaged key");
    }
    for (size_t i = 0; i < slots_.size(); ++i) {
      const Slot& slot = slots_[i];
      if (slot.fingerprint.empty()) continue;
      Column& column = *frame.columns[i];
      groups->states(slot.measure).Read(slot.reading, column);
      if (!slot.per_second) continue;
      for (double& value : std::span(column.numbers).subspan(first_row)) value /= seconds_covered;
    }
  }

  for (size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].expr == nullptr) continue;
    ColumnWriter writer(Type::kText);
    frame.ForEachBatch([&](const Batch& batch) {
      writer.Append(slots_[i].expr->Evaluate(batch), batch.size, Mask::All(batch.size),
                    *frame.columns[i]);
    });
  }
  return frame;
}

absl::StatusOr<Result> Aggregation::Finish(std::span<const Totals> totals, const Shape& shape) {
  MR_ASSIGN_OR_RETURN(const RecordBatch slots, ReadSlots(totals));
  std::vector<uint32_t> rows;
  slots.ForEachBatch([&](const Batch& batch) {
    const Mask kept = shape.having != nullptr ? shape.having->Test(batch) : Mask::All(batch.size);
    kept.ForEach([&](size_t row) { rows.push_back(static_cast<uint32_t>(batch.offset + row)); });
  });
  MR_RETURN_IF_ERROR(environment_.fault);

  RecordBatch shown;
  for (const size_t slot : shape.slots) shown.columns.push_back(slots.columns[slot]);
  const size_t groups = rows.size();
  SortRows(shown, shape.order, shape.limit, rows);
  Result result{shape.schema, shown.Gather(rows), groups};
  for (const auto& column : result.frame.columns)
    std::ranges::transform(column->numbers, column->numbers.begin(), Canonical);
  return result;
}

}  // namespace millrace

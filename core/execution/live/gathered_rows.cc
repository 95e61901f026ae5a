#include "core/execution/live/gathered_rows.h"

#include <utility>

namespace millrace {

GatheredRows::GatheredRows(NamedColumns columns, std::vector<uint32_t> sources)
    : columns_(std::move(columns)),
      sources_(std::move(sources)),
      writers_(sources_.size(), ColumnWriter(Type::kText)) {
  columns_.push_back({"the row's ordinal", Type::kInteger});
  rows_ = RecordBatch(TypesOf(columns_));
}

void GatheredRows::Append(const Batch& batch, const Mask& rows) {
  for (size_t i = 0; i < sources_.size(); ++i)
    writers_[i].Append(batch.column(sources_[i]), batch.size, rows, *rows_.columns[i]);
  Column& ordinals = *rows_.columns.back();
  rows.ForEach(
      [&](size_t row) { ordinals.integers.push_back(static_cast<int64_t>(batch.OrdinalAt(row))); });
}

RecordBatch GatheredRows::Take() { return std::exchange(rows_, RecordBatch(TypesOf(columns_))); }

void GatheredRows::Save(WireWriter& out) const {
  out.PutSize(size());
  SaveNamedRows(columns_, rows_, out);
}

// Labels that have been loaded cannot be added to, so the rows are copied.
void GatheredRows::Load(WireReader& in) {
  const size_t count = in.GetSize();
  rows_.Append(LoadNamedRows(in, columns_, count));
}

std::vector<Batch> BatchesWithOrdinals(const RecordBatch& rows) {
  const auto* ordinals = reinterpret_cast<const uint64_t*>(rows.columns.back()->integers.data());
  std::vector<Batch> batches;
  rows.ForEachBatch(
      [&](const Batch& batch) { batches.emplace_back(batch).ordinals = ordinals + batch.offset; });
  return batches;
}

}  // namespace millrace

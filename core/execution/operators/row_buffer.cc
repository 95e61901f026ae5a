#include "core/execution/operators/row_buffer.h"

#include <algorithm>
#include <utility>

#include "core/base/hash.h"
#include "core/execution/operators/sink.h"

namespace millrace {
namespace {

void MixInValues(const Column& column, std::span<uint64_t> hashes) {
  std::vector<uint64_t> of_labels;
  for (uint32_t code = 0; column.is_string() && code < column.labels->size(); ++code)
    of_labels.push_back(HashText((*column.labels)[code]));
  for (size_t row = 0; row < hashes.size(); ++row) {
    hashes[row] *= kGoldenRatio;
    if (column.is_string()) {
      hashes[row] += of_labels[column.codes[row]];
    } else if (column.Has(row)) {
      hashes[row] +=
          column.is_float() ? HashNumber(column.numbers[row]) : HashInteger(column.IntegerAt(row));
    }
  }
}

std::string Saved(const RecordBatch& rows) {
  WireWriter out;
  out.Reserve(rows.MemoryBytes());
  rows.Save(out);
  return std::move(out).Take();
}

}  // namespace

RowBuffer::RowBuffer(std::vector<Type> types) : types_(std::move(types)), rows_(types_) {
  for (const Type type : types_) writers_.emplace_back(type);
}

void RowBuffer::Append(std::span<const Vector> columns, size_t size, const Mask& rows) {
  for (size_t i = 0; i < columns.size(); ++i)
    writers_[i].Append(columns[i], size, rows, *rows_.columns[i]);
}

RecordBatch RowBuffer::Take() { return std::exchange(rows_, RecordBatch(types_)); }

std::vector<std::string> RowBuffer::TakePartials(size_t parts, std::span<const uint32_t> keys) {
  const RecordBatch rows = Take();
  std::vector<std::string> partials;
  if (parts == 1) {
    partials.push_back(Saved(rows));
    return partials;
  }
  std::vector<uint64_t> hashes(rows.rows());
  for (const uint32_t key : keys) MixInValues(*rows.columns[key], hashes);
  std::vector<std::vector<uint32_t>> members(parts);
  for (uint32_t row = 0; row < hashes.size(); ++row)
    members[PartOfHash(hashes[row], parts)].push_back(row);
  for (const std::vector<uint32_t>& chosen : members)
    partials.push_back(Saved(rows.Gather(chosen)));
  return partials;
}

absl::Status RowBuffer::Merge(std::span<const std::string> partials) {
  std::vector<Vector> columns(types_.size());
  for (const std::string& partial : partials) {
    WireReader in(partial);
    RecordBatch rows = RecordBatch::Load(in, types_);
    MR_RETURN_IF_ERROR(CheckPartialWasRead(in));
    if (std::ranges::count(types_, Type::kCategory) == 0) {
      rows_.rows() == 0 ? void(rows_ = std::move(rows)) : rows_.Append(rows);
      continue;
    }
    for (const auto& column : rows_.columns) column->Reserve(column->size() + rows.rows());
    rows.ForEachBatch([&](const Batch& batch) {
      for (size_t i = 0; i < columns.size(); ++i) columns[i] = batch.column(i);
      Append(columns, batch.size, Mask::All(batch.size));
    });
  }
  return absl::OkStatus();
}

}  // namespace millrace

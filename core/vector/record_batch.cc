#include "core/vector/record_batch.h"

#include <memory>
#include <utility>

#include "core/vector/column_writer.h"

namespace millrace {
namespace {

void LoadNulls(WireReader& in, Column& column) {
  column.nulls = in.GetVector<uint8_t>();
  in.Require(column.nulls.empty() || column.nulls.size() == column.size());
  for (size_t row = 0; row < column.nulls.size() && in.ok(); ++row)
    in.Require(column.nulls[row] == 0 || (column.nulls[row] == 1 && column.IntegerAt(row) == 0));
}

void CopyUsedLabels(Column& column) {
  const auto shared = std::exchange(column.labels, std::make_shared<StringDictionary>());
  std::vector<uint32_t> recoded(shared->size());
  for (uint32_t& code : column.codes) {
    if (code != kMissingCode && recoded[code] == kMissingCode)
      recoded[code] = column.labels->AppendPadded((*shared)[code]);
    code = recoded[code];
  }
}

}  // namespace

RecordBatch::RecordBatch(std::span<const Type> types) {
  for (const Type type : types) columns.push_back(std::make_shared<Column>(type));
}

RecordBatch RecordBatch::Gather(std::span<const uint32_t> chosen) const {
  RecordBatch out = GatherSharingLabels(chosen);
  for (const auto& column : out.columns) {
    if (column->is_string()) CopyUsedLabels(*column);
  }
  return out;
}

RecordBatch RecordBatch::GatherSharingLabels(std::span<const uint32_t> chosen) const {
  RecordBatch out;
  out.rows_without_columns = chosen.size();
  for (const auto& column : columns) {
    Column& copy = *out.columns.emplace_back(std::make_shared<Column>(column->physical));
    copy.Gather(column->From(0), chosen);
  }
  return out;
}

void RecordBatch::Append(const RecordBatch& other) {
  rows_without_columns += other.rows();
  for (size_t i = 0; i < columns.size(); ++i) {
    Column& to = *columns[i];
    const Column& from = *other.columns[i];
    if (!to.is_string()) {
      other.ForEachBatch([&](const Batch& batch) {
        AppendSharingLabels(batch.column(i), batch.size, Mask::All(batch.size), to);
      });
      continue;
    }
    const uint32_t shift = to.labels->size() - 1;
    to.labels->AppendAll(*from.labels);
    for (const uint32_t code : from.codes)
      to.codes.push_back(code == kMissingCode ? code : code + shift);
  }
}

void RecordBatch::Conform(std::span<const Type> types) {
  const size_t count = rows();
  columns.resize(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    if (columns[i] != nullptr && columns[i]->physical == PhysicalTypeOf(types[i])) continue;
    columns[i] = std::make_shared<Column>(types[i]);
    columns[i]->Resize(count);
  }
}

size_t RecordBatch::MemoryBytes() const {
  size_t bytes = 0;
  for (const auto& column : columns) {
    bytes += column->MemoryBytes() + (column->is_string() ? column->labels->MemoryBytes() : 0);
  }
  return bytes;
}

void RecordBatch::Save(WireWriter& out) const {
  out.PutSize(rows());
  for (const auto& column : columns) {
    if (column->is_string()) {
      column->labels->Save(out);
      out.PutArray<uint32_t>(column->codes);
    } else {
      out.PutArray<double>(column->numbers);
      out.PutArray<int64_t>(column->integers);
      out.PutArray<Int128>(column->huge_integers);
      if (column->is_integer()) out.PutVector(column->nulls);
    }
  }
}

RecordBatch RecordBatch::Load(WireReader& in, std::span<const Type> types) {
  RecordBatch frame(types);
  const size_t rows = frame.rows_without_columns = in.GetSize();
  for (const auto& column : frame.columns) {
    if (column->is_string()) {
      *column->labels = StringDictionary::Load(in);
      column->codes = in.GetArray<uint32_t>(rows);
      in.Require(std::ranges::all_of(column->codes,
                                     [&](uint32_t code) { return code < column->labels->size(); }));
    } else if (column->is_float()) {
      column->numbers = in.GetArray<double>(rows);
    } else if (column->physical == PhysicalType::kInt64) {
      column->integers = in.GetArray<int64_t>(rows);
      LoadNulls(in, *column);
    } else {
      column->huge_integers = in.GetArray<Int128>(rows);
      LoadNulls(in, *column);
    }
  }
  return in.ok() ? frame : RecordBatch(types);
}

}  // namespace millrace

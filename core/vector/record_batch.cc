#include "core/vector/record_batch.h"

#include <memory>

namespace millrace {

RecordBatch::RecordBatch(std::span<const Type> types) {
  for (const Type type : types) columns.push_back(std::make_shared<Column>(type));
}

RecordBatch RecordBatch::Gather(std::span<const uint32_t> chosen) const {
  RecordBatch out;
  for (const auto& column : columns) {
    Column& copy = *out.columns.emplace_back(
        std::make_shared<Column>(column->is_string() ? Type::kText : Type::kNumber));
    copy.Resize(chosen.size());
    if (!column->is_string()) {
      std::ranges::transform(chosen, copy.numbers.begin(),
                             [&](uint32_t row) { return column->numbers[row]; });
      continue;
    }
    std::vector<uint32_t> recoded(column->labels->size());
    std::ranges::transform(chosen, copy.codes.begin(), [&](uint32_t row) {
      const uint32_t code = column->codes[row];
      if (code != kMissingCode && recoded[code] == kMissingCode) {
        recoded[code] = copy.labels->Append((*column->labels)[code]);
      }
      return recoded[code];
    });
  }
  return out;
}

void RecordBatch::Append(const RecordBatch& other) {
  for (size_t i = 0; i < columns.size(); ++i) {
    Column& to = *columns[i];
    const Column& from = *other.columns[i];
    if (!to.is_string()) {
      to.numbers.insert(to.numbers.end(), from.numbers.begin(), from.numbers.end());
      continue;
    }
    const uint32_t shift = to.labels->size() - 1;
    for (uint32_t code = 1; code < from.labels->size(); ++code)
      to.labels->Append((*from.labels)[code]);
    for (const uint32_t code : from.codes)
      to.codes.push_back(code == kMissingCode ? code : code + shift);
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
    }
  }
}

RecordBatch RecordBatch::Load(WireReader& in, std::span<const Type> types) {
  RecordBatch frame(types);
  const size_t rows = in.GetSize();
  for (const auto& column : frame.columns) {
    if (column->is_string()) {
      *column->labels = StringDictionary::Load(in);
      column->codes = in.GetArray<uint32_t>(rows);
      in.Require(std::ranges::all_of(column->codes,
                                     [&](uint32_t code) { return code < column->labels->size(); }));
    } else {
      column->numbers = in.GetArray<double>(rows);
    }
  }
  return in.ok() ? frame : RecordBatch(types);
}

}  // namespace millrace

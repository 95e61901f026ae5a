#include "core/vector/column_writer.h"

#include <cstring>

namespace millrace {
namespace {

template <typename T>
void AppendRows(const T* values, size_t size, const Mask& rows, std::vector<T>& out) {
  const size_t count = rows.Count();
  if (count == size) {
    out.insert(out.end(), values, values + size);
    return;
  }
  out.resize(out.size() + count);
  T* next = out.data() + out.size() - count;
  rows.ForEach([&](size_t row) { *next++ = values[row]; });
}

void AppendIntegers(const Vector& values, size_t size, const Mask& rows, Column& out) {
  const size_t start = out.size();
  if (values.physical == PhysicalType::kInt64) {
    AppendRows(values.integers, size, rows, out.integers);
  } else {
    AppendRows(values.huge_integers, size, rows, out.huge_integers);
  }
  if (values.nulls != nullptr && std::memchr(values.nulls, 1, size) != nullptr) {
    out.nulls.resize(start, 0);
    AppendRows(values.nulls, size, rows, out.nulls);
  } else if (!out.nulls.empty()) {
    out.nulls.resize(out.size(), 0);
  }
}

}  // namespace

void AppendSharingLabels(const Vector& values, size_t size, const Mask& rows, Column& out) {
  if (values.is_float()) return AppendRows(values.numbers, size, rows, out.numbers);
  if (values.is_integer()) return AppendIntegers(values, size, rows, out);
  out.labels = std::const_pointer_cast<StringDictionary>(values.labels);
  AppendRows(values.codes, size, rows, out.codes);
}

std::shared_ptr<Column> ColumnFromStart(const Batch& batch, size_t index) {
  if (batch.offset == 0) return (*batch.columns)[index];
  auto copy = std::make_shared<Column>((*batch.columns)[index]->physical);
  AppendSharingLabels(batch.column(index), batch.size, Mask::All(batch.size), *copy);
  return copy;
}

void ColumnWriter::Append(const Vector& values, size_t size, const Mask& rows, Column& out) {
  if (!values.is_string()) return AppendSharingLabels(values, size, rows, out);

  const size_t start = out.size();
  const size_t count = rows.Count();
  const bool new_target = target_.Changed(out.labels);
  if (new_target) recoded_.Reset();
  if (recoded_.Follow(values.labels) || new_target) unchanged_codes_ = 0;
  uint32_t* recoded = recoded_.Blank(values.labels);
  // Two dictionaries that have met their labels in the same order have the same codes.
  const uint32_t codes = values.labels->size();
  while (unchanged_codes_ < codes && recoded[unchanged_codes_] == unchanged_codes_)
    ++unchanged_codes_;
  if (unchanged_codes_ == codes && count == size) {
    out.codes.insert(out.codes.end(), values.codes, values.codes + size);
    return;
  }
  out.Resize(start + count);
  uint32_t* next = out.codes.data() + start;
  rows.ForEach([&](size_t row) {
    const uint32_t code = values.codes[row];
    if (recoded[code] == kMissingCode && code != kMissingCode) {
      const std::string_view text = (*values.labels)[code];
      recoded[code] = interns_ ? out.labels->Intern(text) : out.labels->AppendPadded(text);
    }
    *next++ = recoded[code];
  });
}

}  // namespace millrace

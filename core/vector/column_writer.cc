#include "core/vector/column_writer.h"

namespace millrace {

void ColumnWriter::Append(const Vector& values, size_t size, const Mask& rows, Column& out) {
  const size_t start = out.size();
  const size_t count = rows.Count();
  if (!values.is_string() && count == size) {
    out.numbers.insert(out.numbers.end(), values.numbers, values.numbers + size);
    return;
  }
  if (!values.is_string()) {
    out.Resize(start + count);
    double* next = out.numbers.data() + start;
    rows.ForEach([&](size_t row) { *next++ = values.numbers[row]; });
    return;
  }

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
      recoded[code] = interns_ ? out.labels->Intern(text) : out.labels->Append(text);
    }
    *next++ = recoded[code];
  });
}

}  // namespace millrace

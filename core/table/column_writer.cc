#include "core/table/column_writer.h"

namespace millrace {

void ColumnWriter::Append(const Values& values, size_t size, const Mask& rows, Column& out) {
  const size_t start = out.size();
  const size_t count = rows.Count();
  if (!values.is_string() && count == size) {
    out.numbers.insert(out.numbers.end(), values.numbers, values.numbers + size);
    return;
  }
  out.Resize(start + count);
  if (!values.is_string()) {
    double* next = out.numbers.data() + start;
    rows.ForEach([&](size_t row) { *next++ = values.numbers[row]; });
    return;
  }

  if (target_.Changed(out.labels)) recoded_.Reset();
  uint32_t* recoded = recoded_.Blank(values.labels);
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

#include "core/formats/common/binary/field_reader.h"

#include <algorithm>

#include "core/base/limits.h"

namespace millrace {

bool FieldReader::HasValue() {
  bool found = false;
  const size_t rows = is_blank() ? 0 : array_.layout.rows;
  // The first row mostly settles it, so runs start short.
  for (size_t first = 0, count = 0; first < rows && !found; first += count) {
    count = std::min({first + 1, rows - first, size_t{kBatchRows}});
    ForEachText(first, count, [&](size_t /*i*/, std::string_view /*text*/) { found = true; });
  }
  return found;
}

std::span<const uint32_t> FieldReader::Codes(size_t first, size_t count) {
  codes_.resize(count);
  ArrayView(array_.layout, bytes_).ReadCodes(first, codes_);
  return codes_;
}

FieldReader::Run FieldReader::Numbers(size_t first, size_t count) {
  if (!array_.layout.storage.coded) return {{array_.layout, bytes_}, first};
  gathered_ = dictionary_.Gather(Codes(first, count), gathered_bytes_);
  return {{gathered_, gathered_bytes_}, 0};
}

void FieldReader::ForEachText(size_t first, size_t count,
                              absl::FunctionRef<void(size_t, std::string_view)> visit) {
  if (!IsString(array_.field.type)) {
    const auto [array, start] = Numbers(first, count);
    for (size_t i = 0; i < count; ++i) {
      const double number = array.NumberAt(start + i);
      if (IsMissing(number)) continue;
      if (array_.field.type == Type::kBool) {
        visit(i, number != 0 ? "true" : "false");
      } else {
        visit(i, array.Spell(start + i));
      }
    }
  } else if (array_.layout.storage.coded) {
    const std::span<const uint32_t> codes = Codes(first, count);
    for (size_t i = 0; i < count; ++i) {
      if (const std::optional<std::string_view> label = dictionary_.Label(codes[i]))
        visit(i, *label);
    }
  } else {
    ArrayView(array_.layout, bytes_)
        .ForEachText(first, count,
                     [&](size_t row, std::string_view text) { visit(row - first, text); });
  }
}

}  // namespace millrace

#include "core/formats/common/binary/dictionaries.h"

#include <utility>

namespace millrace {

void Dictionary::Append(const ArrayLayout& layout, std::string_view bytes, Type type) {
  if (layout.rows == 0) return;
  const ArrayView array(layout, bytes);
  if (IsString(type)) {
    const size_t start = entries_.size();
    entries_.resize(start + layout.rows);
    array.ForEachText(0, layout.rows, [&](size_t row, std::string_view text) {
      entries_[start + row].label = labels_.Append(text);
    });
  } else {
    numbers_.resize(numbers_.size() + layout.rows);
    array.ReadNumbers(0, std::span(numbers_).last(layout.rows));
    has_integers_ = layout.storage.is_whole();
  }
  if (type != Type::kInteger) return;
  for (size_t row = 0; row < layout.rows; ++row) integers_.push_back(array.IntegerAt(row));
}

void Dictionary::Recode(std::span<uint32_t> codes, const Cell& cell) {
  const uint32_t stamp = cell.labels->epoch() + 1;
  Entry* const entries = entries_.data();
  // Labels that were sent in the order of their first use get the same codes here.
  if (std::exchange(stamp_, stamp) != stamp) unchanged_codes_ = 1;
  const auto unchanged = [&](uint32_t code) {
    return entries[code].stamp == stamp && entries[code].recoded == code;
  };
  while (unchanged_codes_ < entries_.size() && unchanged(unchanged_codes_)) ++unchanged_codes_;
  if (unchanged_codes_ == entries_.size()) return;

  for (uint32_t& code : codes) {
    Entry& entry = entries[code];
    if (ABSL_PREDICT_FALSE(entry.stamp != stamp)) {
      entry.stamp = stamp;
      if (entry.label != kMissingCode) entry.recoded = cell.AddLabel(labels_[entry.label]);
    }
    code = entry.recoded;
  }
}

}  // namespace millrace

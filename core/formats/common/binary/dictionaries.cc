#include "core/formats/common/binary/dictionaries.h"

#include <algorithm>
#include <utility>

#include "core/base/limits.h"

namespace millrace {

void Dictionary::Append(const ArrayLayout& layout, std::string_view bytes) {
  const ArrayView array(layout, bytes);
  const size_t start = places_.size();
  places_.resize(start + layout.rows);
  if (layout.rows == 0) return;
  if (layout.storage.is_text()) {
    storage_ = layout.storage;
    return array.ForEachText(0, layout.rows, [&](size_t row, std::string_view text) {
      places_[start + row] = labels_.Append(text);
    });
  }
  const bool bits = layout.storage.kind == Storage::Kind::kBits;
  storage_ = bits ? Storage{Storage::Kind::kUnsigned, 1} : layout.storage;
  for (size_t row = 0; row < layout.rows; ++row) {
    if (!array.IsPresent(row)) continue;
    if (bits) {
      numbers_ += static_cast<char>(array.NumberAt(row));
    } else {
      numbers_.append(array.Value(row), storage_.width);
    }
    places_[start + row] = numbers_.size() / storage_.width;
  }
}

ArrayLayout Dictionary::Gather(std::span<const uint32_t> codes, std::string& bytes) const {
  const auto rows = static_cast<uint32_t>(codes.size());
  const size_t width = storage_.width;
  const Region values = {0, rows * storage_.width};
  const Region bitmap = {values.size, (rows + 7) / 8};
  bytes.assign(values.size + bitmap.size + kPaddingBytes, '\0');
  ArrayLayout gathered = {.storage = storage_, .rows = rows, .values = values};
  bool has_gaps = false;
  const auto copy = [&, from = numbers_.data(), to = bytes.data(),
                     places = places_.data()](auto size) {
    for (size_t row = 0; row < rows; ++row) {
      const uint32_t place = places[codes[row]];
      if (ABSL_PREDICT_FALSE(place == kMissingCode)) {
        has_gaps = true;
      } else {
        std::memcpy(to + (row * size), from + ((place - 1) * size), size);
      }
    }
  };
  // A copy of a known size is one instruction.
  if (width == sizeof(uint64_t)) {
    copy(std::integral_constant<size_t, sizeof(uint64_t)>());
  } else if (width == sizeof(uint32_t)) {
    copy(std::integral_constant<size_t, sizeof(uint32_t)>());
  } else {
    copy(width);
  }
  if (!has_gaps) return gathered;
  gathered.validity = {bitmap};
  for (size_t row = 0; row < rows; ++row)
    bytes[bitmap.offset + (row / 8)] |=
        static_cast<char>((places_[codes[row]] != kMissingCode) << (row % 8));
  return gathered;
}

Dictionary::Recoding& Dictionary::RecodingFor(const Cell& cell, const User& user) {
  if (user_ != user) {
    user_ = user;
    recodings_.clear();
  }
  const auto found = std::ranges::find(recodings_, &cell, &Recoding::cell);
  Recoding& recoding = found != recodings_.end() ? *found : recodings_.emplace_back(&cell);
  recoding.entries.resize(places_.size());
  return recoding;
}

uint32_t Dictionary::AddLabel(uint32_t place, const Cell& cell) const {
  if (place == kMissingCode) return kMissingCode;
  if (storage_.is_text()) return cell.AddLabel(labels_[place]);
  const ArrayLayout layout = {.storage = storage_};
  return cell.AddLabel(ArrayView(layout, numbers_).Digits(place - 1));
}

void Dictionary::Recode(std::span<uint32_t> codes, const Cell& cell, const User& user) {
  Recoding& recoding = RecodingFor(cell, user);
  const uint32_t stamp = cell.labels->epoch() + 1;
  Recoding::Entry* const entries = recoding.entries.data();
  // Labels that were sent in the order of their first use get the same codes here.
  uint32_t& unchanged = recoding.unchanged_codes;
  if (std::exchange(recoding.stamp, stamp) != stamp) unchanged = 1;
  while (unchanged < places_.size() && entries[unchanged].stamp == stamp &&
         entries[unchanged].code == unchanged)
    ++unchanged;
  if (unchanged == places_.size()) return;

  for (uint32_t& code : codes) {
    Recoding::Entry& entry = entries[code];
    if (ABSL_PREDICT_FALSE(entry.stamp != stamp)) entry = {AddLabel(places_[code], cell), stamp};
    code = entry.code;
  }
}

}  // namespace millrace

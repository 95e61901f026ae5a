#include "core/storage/dense_index.h"

#include <algorithm>
#include <cmath>

namespace millrace {

std::optional<DenseIndex> DenseIndex::Create(const Vector& keys, std::span<const uint32_t> rows) {
  constexpr double kMostPlacesForRow = 4;
  constexpr double kLargest = 0x1p52;
  const auto key_at = [&](size_t row) {
    return keys.is_float() ? keys.numbers[row] : static_cast<double>(keys.integers[row]);
  };
  double least = kInfinity;
  double most = -kInfinity;
  for (const uint32_t row : rows) {
    if (!keys.Has(row)) continue;
    const double key = key_at(row);
    if (key != std::floor(key) || std::abs(key) > kLargest) return std::nullopt;
    least = std::min(least, key);
    most = std::max(most, key);
  }
  if (least > most || most - least > kMostPlacesForRow * static_cast<double>(rows.size()))
    return std::nullopt;

  DenseIndex index;
  index.least_ = static_cast<int64_t>(least);
  index.rows_.resize(static_cast<size_t>(most - least) + 2);
  for (const uint32_t row : rows) {
    if (keys.Has(row)) index.rows_[static_cast<size_t>(key_at(row) - least)] = row;
  }
  return index;
}

void DenseIndex::Find(const Vector& keys, const Mask& rows, uint32_t* found) const {
  const uint64_t end = rows_.size() - 1;
  const auto least = static_cast<double>(least_);
  const auto last = static_cast<double>(end);
  rows.ForEach([&](size_t row) {
    if (!keys.is_float()) {
      found[row] = rows_[std::min(
          static_cast<uint64_t>(keys.integers[row]) - static_cast<uint64_t>(least_), end)];
      return;
    }
    const double key = keys.numbers[row];
    const auto place =
        static_cast<int32_t>(key >= least && key - least < last ? key - least : last);
    found[row] = least + place == key ? rows_[place] : 0;
  });
}

}  // namespace millrace

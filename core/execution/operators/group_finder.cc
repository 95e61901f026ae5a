#include "core/execution/operators/group_finder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/vector/row_key.h"

namespace millrace {
namespace {

// As ToSmallIntegers(), for any key. A string's codes serve as they are.
std::optional<uint32_t> FindIndices(const Vector& key, size_t rows, uint32_t* out) {
  if (key.is_string()) return key.labels->size();
  if (key.is_float()) return ToSmallIntegers({key.numbers, rows}, out);
  if (key.physical != PhysicalType::kInt64) return std::nullopt;
  uint64_t all_bits = 0;
  for (size_t row = 0; row < rows; ++row) {
    const auto value = static_cast<uint64_t>(key.integers[row]);
    out[row] = static_cast<uint32_t>(value + (key.nulls == nullptr || key.nulls[row] == 0));
    all_bits |= value | out[row];
  }
  return all_bits >> 31 == 0 ? std::optional<uint32_t>(all_bits) : std::nullopt;
}

// The first of `rows`, as many as may be encoded together. One long label can serve every row, and
// each would have a copy.
std::span<const uint32_t> FirstThatFit(std::span<const Vector> keys,
                                       std::span<const uint32_t> rows) {
  if (std::ranges::none_of(keys, &Vector::is_string)) return rows;
  size_t count = 0;
  for (size_t bytes = 0; count < rows.size() && bytes < kMiB; ++count) {
    for (const Vector& key : keys)
      bytes += key.is_string() ? (*key.labels)[key.codes[rows[count]]].size() : 0;
  }
  return rows.first(count);
}

}  // namespace

void GroupFinder::SetKeys(std::vector<Vector> keys, size_t rows) {
  keys_ = std::move(keys);
  fields_.resize(keys_.size());
  if (!ComputeIndices(rows)) indices_ = nullptr;
}

bool GroupFinder::ComputeIndices(size_t rows) {
  int total_bits = 0;
  for (size_t k = 0; k < keys_.size(); ++k) {
    const Vector& key = keys_[k];
    Field& field = fields_[k];
    if (key.is_string() && field.labels.Changed(key.labels)) {
      Forget();
      field.bits = 0;
    }
    if (!key.is_string()) field.numbers.resize(kBatchRows);
    const std::optional<uint32_t> highest = FindIndices(key, rows, field.numbers.data());
    if (!highest || std::bit_width(*highest) > kMaxIndexBits) return false;
    if (std::bit_width(*highest) > field.bits) {
      if (keys_.size() > 1) Forget();
      field.bits = std::bit_width(*highest);
    }
    total_bits += field.bits;
    if (total_bits > kMaxIndexBits) return false;

    const uint32_t* part = key.is_string() ? key.codes : field.numbers.data();
    if (k > 0) {
      std::transform(
          part, part + rows, indices_, combined_indices_.begin(),
          [bits = field.bits](uint32_t low, uint32_t high) { return (high << bits) | low; });
    }
    indices_ = k == 0 ? part : combined_indices_.data();
  }
  index_bound_ = std::max(index_bound_, size_t{1} << total_bits);
  return true;
}

void GroupFinder::Forget() {
  for (const uint32_t index : known_indices_) group_by_index_[index] = kUnknown;
  known_indices_.clear();
}

const uint32_t* GroupFinder::Find(AggregateHashTable& groups, Mask& rows, Admit admit) {
  group_by_index_.resize(index_bound_, kUnknown);
  const uint32_t* const indices = indices_;
  uint32_t* const group_by_index = group_by_index_.data();
  uint32_t* const found = found_.data();
  // Nearly every batch has only known groups, so this loop has no branch and calls nothing.
  uint32_t all_bits = indices == nullptr ? kUnknown : 0;
  if (indices != nullptr)
    rows.ForEach<8>([&](size_t row) { all_bits |= found[row] = group_by_index[indices[row]]; });
  if (all_bits != kUnknown) return found;

  unknown_rows_.resize(kBatchRows);
  size_t count = 0;
  rows.ForEach([&, unknown = unknown_rows_.data()](size_t row) {
    unknown[count] = row;
    count += indices == nullptr || found[row] == kUnknown;
  });
  their_groups_.resize(count);
  for (size_t done = 0; done < count;) {
    const std::span<const uint32_t> some =
        FirstThatFit(keys_, std::span(unknown_rows_).subspan(done, count - done));
    groups.keys().FindOrAdd(encoder_.Encode(keys_, some), admit, &their_groups_[done]);
    done += some.size();
  }
  for (size_t i = 0; i < count; ++i) {
    const uint32_t row = unknown_rows_[i];
    found[row] = their_groups_[i];
    if (found[row] == kUnknown) {
      rows.Remove(row);
    } else if (indices != nullptr &&
               std::exchange(group_by_index[indices[row]], found[row]) == kUnknown) {
      known_indices_.push_back(indices[row]);
    }
  }
  groups.FitStates();
  return found;
}

}  // namespace millrace

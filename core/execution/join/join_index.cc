#include "core/execution/join/join_index.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/execution/operators/sort.h"

namespace millrace {
namespace {

constexpr uint32_t kNoGroup = UINT32_MAX;

// Of `left comparison right`: whether it holds for the lower values of the right.
bool FavoursLow(Comparison comparison) { return comparison > Comparison::kEqual; }

}  // namespace

JoinIndex::JoinIndex(const LogicalJoin& join, RecordBatch rows)
    : join_(join), size_(static_cast<uint32_t>(rows.rows())) {
  const size_t first_key = join.right_columns.size();
  const auto first_bound = static_cast<uint32_t>(first_key + join.keys.size());
  for (size_t i = first_key; i < first_bound; ++i) {
    word_of_key_.push_back(key_words_);
    key_words_ += rows.columns[i]->physical == PhysicalType::kInt128 ? 2 : 1;
    labels_.push_back(rows.columns[i]->labels);
  }
  std::vector<SortKey> keys = {{static_cast<uint32_t>(rows.columns.size() - 1)}};
  if (!join.bounds.empty()) keys.insert(keys.begin(), {first_bound});
  std::vector<uint32_t> order = SortRows(rows, keys);
  PlaceGroups(FindGroups(rows), order);
  for (size_t i = 0; i < join.bounds.size(); ++i)
    SummariseBound(rows.columns[first_bound + i]->From(0), join.bounds[i].comparison, order);

  rows.columns.resize(first_key);
  order.push_back(size_);
  for (std::shared_ptr<Column>& column : rows.columns) {
    column->Resize(size_ + 1);
    const std::shared_ptr<Column> unordered =
        std::exchange(column, std::make_shared<Column>(column->physical));
    column->Gather(unordered->From(0), order);
  }
  columns_ = std::move(rows.columns);
}

// `of_labels` gives the word of each code. It is null for the index's own codes.
void JoinIndex::WriteWords(size_t key, const Vector& values, size_t size, const uint64_t* of_labels,
                           uint64_t* words) const {
  words += word_of_key_[key];
  for (size_t row = 0; row < size; ++row, words += key_words_) {
    switch (values.physical) {
      case PhysicalType::kFloat64:
        *words = std::bit_cast<uint64_t>(values.numbers[row] + 0.0);
        break;
      case PhysicalType::kInt64: *words = values.integers[row]; break;
      case PhysicalType::kInt128:
        std::memcpy(words, &values.huge_integers[row], sizeof(Int128));
        break;
      case PhysicalType::kString:
        *words = of_labels != nullptr ? of_labels[values.codes[row]] : values.codes[row];
    }
  }
}

// The start of the slot that has this key, or of the free one where it would go.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline size_t JoinIndex::FindSlot(const uint64_t* words) const {
  if (key_words_ == 1) {
    size_t slot = static_cast<size_t>(Mix(*words)) & slot_mask_;
    while (slots_[2 * slot] != *words && slots_[(2 * slot) + 1] != 0)
      slot = (slot + 1) & slot_mask_;
    return 2 * slot;
  }
  uint64_t hash = 0;
  for (size_t i = 0; i < key_words_; ++i) hash = Mix(hash + words[i]);
  for (;; ++hash) {
    const size_t slot = static_cast<size_t>(hash & slot_mask_) * (key_words_ + 1);
    uint64_t differences = 0;
    for (size_t i = 0; i < key_words_; ++i) differences |= slots_[slot + i] ^ words[i];
    if (differences == 0 || slots_[slot + key_words_] == 0) return slot;
  }
}

uint32_t JoinIndex::AddGroup(const uint64_t* words) {
  const size_t stride = key_words_ + 1;
  if (groups_ > slot_mask_ / (groups_ < 1024 ? 8 : 2)) {
    slot_mask_ = (2 * slot_mask_) + 1;
    const std::vector<uint64_t> old =
        std::exchange(slots_, std::vector<uint64_t>((slot_mask_ + 1) * stride));
    for (size_t slot = 0; slot < old.size(); slot += stride) {
      if (old[slot + key_words_] != 0)
        std::copy_n(&old[slot], stride, &slots_[FindSlot(&old[slot])]);
    }
  }
  uint64_t* const slot = &slots_[FindSlot(words)];
  if (slot[key_words_] == 0) *std::copy_n(words, key_words_, slot) = ++groups_;
  return static_cast<uint32_t>(slot[key_words_] - 1);
}

std::vector<uint32_t> JoinIndex::FindGroups(const RecordBatch& rows) {
  slot_mask_ = 15;
  slots_.resize((slot_mask_ + 1) * (key_words_ + 1));
  std::vector<uint32_t> groups(size_, kNoGroup);
  std::vector<uint64_t> words(kBatchRows * key_words_);
  rows.ForEachBatch([&](const Batch& batch) {
    Mask present = Mask::All(batch.size);
    for (size_t i = 0; i < join_.keys.size() + join_.bounds.size(); ++i) {
      const Vector values = batch.column(join_.right_columns.size() + i);
      present &= values.Present(batch.size);
      if (i < join_.keys.size()) WriteWords(i, values, batch.size, nullptr, words.data());
    }
    has_null_key_ |= present.Count() < batch.size;
    present.ForEach([&](size_t row) {
      groups[batch.offset + row] = AddGroup(words.data() + (row * key_words_));
    });
  });
  return groups;
}

// Rows in no group go last.
void JoinIndex::PlaceGroups(std::span<const uint32_t> groups, std::vector<uint32_t>& order) {
  group_ends_.resize(groups_ + 1);
  for (const uint32_t group : groups) ++group_ends_[std::min(group, groups_)];
  std::exclusive_scan(group_ends_.begin(), group_ends_.end(), group_ends_.begin(), uint32_t{0});
  std::vector<uint32_t> placed(order.size());
  for (const uint32_t row : order) placed[group_ends_[std::min(groups[row], groups_)]++] = row;
  order = std::move(placed);
  group_ends_.pop_back();

  for (size_t last = key_words_; last < slots_.size(); last += key_words_ + 1) {
    if (slots_[last] == 0) continue;
    const auto group = static_cast<size_t>(slots_[last] - 1);
    slots_[last] =
        std::bit_cast<uint64_t>(Range{group == 0 ? 0 : group_ends_[group - 1], group_ends_[group]});
  }
}

void JoinIndex::SummariseBound(const Vector& values, Comparison comparison,
                               std::span<const uint32_t> order) {
  std::vector<uint64_t>& extremes = extremes_.emplace_back(order.size());
  std::ranges::transform(order, extremes.begin(),
                         [&](uint32_t row) { return SortPrefix(values, row); });
  uint32_t begin = 0;
  for (const uint32_t end : group_ends_) {
    if (FavoursLow(comparison)) {
      for (uint32_t i = end - 1; i > begin; --i)
        extremes[i - 1] = std::min(extremes[i - 1], extremes[i]);
    } else {
      for (uint32_t i = begin + 1; i < end; ++i)
        extremes[i] = std::max(extremes[i], extremes[i - 1]);
    }
    begin = end;
  }
}

// Only for ASOF are equal values left out. Others' conditions see to that, and to the few integers
// that SortPrefix() cannot tell apart.
JoinIndex::Range JoinIndex::Narrow(Range range, size_t bound, uint64_t value) const {
  const Comparison comparison = join_.bounds[bound].comparison;
  const bool is_strict = join_.is_as_of && !Holds(comparison, std::strong_ordering::equal);
  const bool favours_low = FavoursLow(comparison);
  const uint64_t* const first = extremes_[bound].data();
  const uint64_t least_after = value + (favours_low != is_strict);
  const auto edge = static_cast<uint32_t>(
      std::lower_bound(first + range.begin, first + range.end, least_after) - first);
  (favours_low ? range.end : range.begin) = edge;
  if (!join_.is_as_of || range.empty()) return range;
  return favours_low ? Range{edge - 1, edge} : Range{edge, edge + 1};
}

void JoinIndex::Find(Probe& probe, size_t size, const Mask& rows, std::span<Range> ranges) const {
  const size_t keys = join_.keys.size();
  probe.labels.resize(keys);
  probe.words.resize(size * key_words_);
  Mask present = rows;
  for (size_t i = 0; i < probe.values.size(); ++i) {
    const Vector& values = probe.values[i];
    present &= values.Present(size);
    if (i >= keys) continue;
    const auto find_label = [&](uint32_t code) { return labels_[i]->Find((*values.labels)[code]); };
    WriteWords(i, values, size,
               values.is_string() ? probe.labels[i].Computed(values.labels, find_label) : nullptr,
               probe.words.data());
  }
  std::ranges::fill(ranges.first(size), Range());
  present.ForEach([&](size_t row) {
    ranges[row] = std::bit_cast<Range>(
        slots_[FindSlot(probe.words.data() + (row * key_words_)) + key_words_]);
  });
  // A lone row is more quickly judged by the join's conditions.
  if (groups_ == size_ && !join_.is_as_of) return;
  for (size_t bound = 0; bound < join_.bounds.size(); ++bound) {
    present.ForEach([&](size_t row) {
      ranges[row] = Narrow(ranges[row], bound, SortPrefix(probe.values[keys + bound], row));
    });
  }
}

size_t JoinIndex::MemoryBytes() const {
  size_t bytes = (slots_.size() + (extremes_.size() * size_)) * sizeof(uint64_t);
  for (const auto& column : columns_)
    bytes += column->MemoryBytes() + (column->is_string() ? column->labels->MemoryBytes() : 0);
  for (const auto& labels : labels_) bytes += labels != nullptr ? labels->MemoryBytes() : 0;
  return bytes + (group_ends_.size() * sizeof(uint32_t));
}

}  // namespace millrace

#include "core/execution/window/slice_tree.h"

#include <utility>

namespace millrace {

AggregateHashTable& SliceTree::Open(int64_t slice) {
  if (slice != uncached_slice_) {
    for (size_t level = 1; level < kLevels; ++level) {
      const auto node = levels_[level].find(slice >> (kLevelBits * level));
      if (node != levels_[level].end()) Erase(level, node);
    }
    if (saved_range_ && slice >= saved_range_->first && slice <= saved_range_->last)
      saved_range_.reset();
    uncached_slice_ = slice;
  }
  const auto found = levels_.front().find(slice);
  return found != levels_.front().end() ? found->second : Insert(0, slice, aggregator_.MakeTable());
}

AggregateHashTable& SliceTree::Insert(size_t level, int64_t index, AggregateHashTable groups) {
  bytes_ += groups.MemoryBytes();
  return levels_[level].emplace(index, std::move(groups)).first->second;
}

void SliceTree::Erase(size_t level, Slices::iterator node) {
  bytes_ -= node->second.MemoryBytes();
  levels_[level].erase(node);
}

SliceTree::Slices SliceTree::TakeSlices() {
  bytes_ = 0;
  saved_range_.reset();
  return std::move(std::exchange(levels_, {}).front());
}

void SliceTree::Drop(int64_t slice) {
  Open(slice);  // Which forgets the merges that have it.
  Erase(0, levels_.front().find(slice));
}

void SliceTree::DropBefore(int64_t slice) {
  for (size_t level = 0; level < kLevels; ++level) {
    Slices& nodes = levels_[level];
    while (!nodes.empty() && nodes.begin()->first << (kLevelBits * level) < slice)
      Erase(level, nodes.begin());
  }
  if (saved_range_ && saved_range_->first < slice) saved_range_.reset();
  if (!saved_range_) std::string().swap(saved_);
}

void SliceTree::DropMerges() {
  for (size_t level = 1; level < kLevels; ++level) {
    while (!levels_[level].empty()) Erase(level, levels_[level].begin());
  }
  saved_range_.reset();
  std::string().swap(saved_);
}

const AggregateHashTable* SliceTree::Node(size_t level, int64_t index) {
  if (const auto cached = levels_[level].find(index); cached != levels_[level].end())
    return &cached->second;
  const size_t shift = kLevelBits * level;
  const auto first = slices().lower_bound(index << shift);
  if (first == slices().end() || first->first >> shift != index) return nullptr;

  AggregateHashTable merged = aggregator_.MakeTable();
  for (int64_t child = index << kLevelBits; child >> kLevelBits == index; ++child) {
    if (const AggregateHashTable* groups = Node(level - 1, child)) merged.Merge(*groups);
  }
  return &Insert(level, index, std::move(merged));
}

const std::string& SliceTree::SavedMerge(SliceRange range) {
  if (range == saved_range_) return saved_;
  AggregateHashTable merged = aggregator_.MakeTable();
  for (int64_t slice = range.first; slice <= range.last;) {
    // The largest node that starts here and fits.
    const auto fits = [&](size_t level) {
      const int64_t width = int64_t{1} << (kLevelBits * level);
      return slice % width == 0 && slice + width - 1 <= range.last;
    };
    size_t level = kLevels - 1;
    while (!fits(level)) --level;
    if (const AggregateHashTable* groups = Node(level, slice >> (kLevelBits * level)))
      merged.Merge(*groups);
    slice += int64_t{1} << (kLevelBits * level);
  }
  WireWriter out;
  merged.Save(out);
  saved_ = std::move(out).Take();
  saved_range_ = range;
  uncached_slice_.reset();
  return saved_;
}

}  // namespace millrace

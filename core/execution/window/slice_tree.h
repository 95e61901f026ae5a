#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/execution/operators/aggregator.h"
#include "core/planner/slicing.h"

namespace millrace {

// A window's slices, with cached merges so that reading does not grow with
// their number.
//
// A node of level k merges the 8^k slices that share index >> 3k. Which nodes
// make up a range depends only on the range, so the order of every merge, and
// with it the rounding of sums, is the same whenever the window is read. Nodes
// are built on demand and dropped when a slice under them changes.
class SliceTree {
 public:
  using Slices = std::map<int64_t, AggregateHashTable>;

  // `aggregator` must outlive this.
  explicit SliceTree(const Aggregator& aggregator) : aggregator_(aggregator) {}

  // Calls `change(groups)` on a slice, which is made if need be.
  template <typename Change>
  void Modify(int64_t slice, Change change) {
    AggregateHashTable& groups = Open(slice);
    bytes_ -= groups.MemoryBytes();
    change(groups);
    bytes_ += groups.MemoryBytes();
  }

  // Leaves the tree empty.
  Slices TakeSlices();

  void Drop(int64_t slice);
  void DropBefore(int64_t slice);
  void DropMerges();

  // Only those that have had rows.
  const Slices& slices() const { return levels_.front(); }

  // The merge of a range, as AggregateHashTable::Save() writes it. The latest is remembered.
  const std::string& SavedMerge(SliceRange range);

  uint64_t MemoryBytes() const { return bytes_ + saved_.capacity(); }

 private:
  static constexpr int kLevelBits = 3;
  static constexpr size_t kLevels = 6;

  AggregateHashTable& Open(int64_t slice);
  AggregateHashTable& Insert(size_t level, int64_t index, AggregateHashTable groups);
  void Erase(size_t level, Slices::iterator node);

  // Null if no slice under it has had rows.
  const AggregateHashTable* Node(size_t level, int64_t index);

  const Aggregator& aggregator_;
  std::array<Slices, kLevels> levels_;
  std::optional<int64_t> uncached_slice_;  // Known to be in no cached merge.
  std::optional<SliceRange> saved_range_;
  std::string saved_;
  uint64_t bytes_ = 0;
};

}  // namespace millrace

#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "core/base/hash.h"
#include "core/execution/operators/aggregate_hash_table.h"
#include "core/planner/query_spec.h"

namespace millrace {

// Holds a window to `max_groups` distinct groups over all its slices.
//
// Groups are known by a 64-bit hash. A collision could only let in one more.
class GroupLimiter {
 public:
  explicit GroupLimiter(uint64_t max_groups) : max_groups_(max_groups) {}

  // Asked when `slice` first meets the key.
  bool Admit(std::string_view key, int64_t slice) {
    if (max_groups_ == kNoLimit) return true;
    const uint64_t hash = HashText(key);
    if (last_slices_.size() >= max_groups_ && !last_slices_.contains(hash)) return false;
    int64_t& last = last_slices_.try_emplace(hash, slice).first->second;
    last = std::max(last, slice);
    return true;
  }

  // Forgets the groups that no later slice has, as `slice` leaves the window.
  void Retire(const AggregateHashTable& groups, int64_t slice) {
    for (uint32_t group = 0; group < groups.size() && !last_slices_.empty(); ++group) {
      const auto found = last_slices_.find(HashText(groups.key(group)));
      if (found != last_slices_.end() && found->second == slice) last_slices_.erase(found);
    }
    if (last_slices_.empty()) last_slices_.rehash(0);
  }

  size_t MemoryBytes() const {
    return last_slices_.capacity() * (1 + sizeof(uint64_t) + sizeof(int64_t));
  }

 private:
  uint64_t max_groups_;
  absl::flat_hash_map<uint64_t, int64_t> last_slices_;
};

}  // namespace millrace

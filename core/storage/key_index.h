#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/hash.h"

namespace millrace {

// Gives out small numbers from 1, and gives out again those that come back.
class FreeList {
 public:
  uint32_t Take() {
    if (free_.empty()) return bound_++;
    const uint32_t number = free_.back();
    free_.pop_back();
    return number;
  }
  void Give(uint32_t number) { free_.push_back(number); }

  // All that it has ever given are below this.
  uint32_t bound() const { return bound_; }
  size_t size() const { return bound_ - 1 - free_.size(); }

  // Whether whatever is indexed by these numbers is mostly unused, and so worth making again.
  bool is_sparse() const { return free_.size() > 4096 + (4 * size()); }

  size_t MemoryBytes() const { return free_.capacity() * sizeof(uint32_t); }

 private:
  uint32_t bound_ = 1;
  std::vector<uint32_t> free_;
};

// Numbers a set of keys that come and go.
class KeyIndex {
 public:
  static constexpr uint32_t kAbsent = 0;

  KeyIndex() = default;
  KeyIndex(KeyIndex&&) = default;
  KeyIndex& operator=(KeyIndex&&) = default;

  uint32_t Find(std::string_view key) const {
    const auto found = numbers_.find(key);
    return found == numbers_.end() ? kAbsent : found->second;
  }

  uint32_t FindOrAdd(std::string_view key);
  void Erase(uint32_t number);

  std::string_view key(uint32_t number) const { return keys_[number]; }
  const FreeList& numbers() const { return free_; }

  // Rises whenever a key comes or goes.
  uint64_t revision() const { return revision_; }

  size_t MemoryBytes() const;

 private:
  struct Hash {
    size_t operator()(std::string_view key) const { return static_cast<size_t>(HashText(key)); }
  };

  absl::flat_hash_map<std::string_view, uint32_t, Hash> numbers_;  // They are views of `keys_`.
  std::deque<std::string> keys_;
  FreeList free_;
  size_t key_bytes_ = 0;
  uint64_t revision_ = 0;
};

}  // namespace millrace

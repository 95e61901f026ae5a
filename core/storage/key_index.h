#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/hash.h"
#include "core/base/mask.h"
#include "core/vector/column.h"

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

  uint32_t Find(std::string_view key) const;

  // For keys that are one float64 or int64. It sets `numbers` at each of `rows`, where none is
  // null.
  void FindNumeric(const Vector& keys, const Mask& rows, uint32_t* numbers) const;

  uint32_t FindOrAdd(std::string_view key);
  void Erase(uint32_t number);

  // It lasts until a key is added.
  std::string_view key(uint32_t number) const { return keys_[number]; }
  const FreeList& numbers() const { return free_; }

  size_t MemoryBytes() const;

 private:
  // A key of up to 11 bytes is all here, with its size. Of a longer one there is the hash.
  struct Slot {
    uint64_t head = 0;
    uint32_t tail = 0;
    uint32_t number = kAbsent;
  };

  static Slot SlotOf(std::string_view key);
  size_t Home(const Slot& slot) const { return Mix(slot.head + slot.tail) & (slots_.size() - 1); }
  size_t After(size_t place) const { return (place + 1) & (slots_.size() - 1); }

  // Where it is, or would go.
  size_t Probe(const Slot& sought, std::string_view key) const;
  void Grow();

  std::vector<Slot> slots_ = std::vector<Slot>(8);  // At most half are in use.
  std::vector<std::string> keys_;
  FreeList free_;
  size_t key_bytes_ = 0;
};

}  // namespace millrace

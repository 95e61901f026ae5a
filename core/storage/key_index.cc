#include "core/storage/key_index.h"

namespace millrace {

uint32_t KeyIndex::FindOrAdd(std::string_view key) {
  if (const uint32_t known = Find(key); known != kAbsent) return known;
  const uint32_t number = free_.Take();
  keys_.resize(free_.bound());
  numbers_.emplace(keys_[number] = key, number);
  key_bytes_ += key.size();
  ++revision_;
  return number;
}

void KeyIndex::Erase(uint32_t number) {
  numbers_.erase(keys_[number]);
  key_bytes_ -= keys_[number].size();
  std::string().swap(keys_[number]);
  free_.Give(number);
  ++revision_;
}

size_t KeyIndex::MemoryBytes() const {
  return (numbers_.capacity() * (sizeof(decltype(numbers_)::value_type) + 1)) +
         (keys_.size() * sizeof(std::string)) + key_bytes_ + free_.MemoryBytes();
}

}  // namespace millrace

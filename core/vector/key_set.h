#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/vector/string_dictionary.h"

namespace millrace {

// Byte strings, numbered from 0 in the order they were added. It is for sets that may outgrow the
// cache: a slot is half the size of a StringDictionary's, and keys are sought many at a time, so
// that their misses overlap.
class KeySet {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  // Says whether a new key may be added.
  using Admit = absl::FunctionRef<bool(std::string_view key)>;
  static bool AdmitAll(std::string_view /*key*/) { return true; }

  KeySet() = default;

  // The keys must all differ. It has no index, as after DropIndex().
  explicit KeySet(StringDictionary keys) : keys_(std::move(keys)) {}

  uint32_t size() const { return keys_.size() - 1; }

  // It is padded, and lasts until a key is added.
  std::string_view operator[](uint32_t number) const { return keys_[number + 1]; }

  uint32_t Find(std::string_view key) const;
  uint32_t FindOrAdd(std::string_view key);

  // Sets the number of each of `keys`, which are padded, or kAbsent if it was not admitted.
  void FindOrAdd(std::span<const std::string_view> keys, Admit admit, uint32_t* numbers);

  // Gives the number here of each key of `other`.
  std::vector<uint32_t> FindOrAddAll(const KeySet& other);

  // Frees the index. Keys can then be read, but not found.
  void DropIndex() { slots_ = std::vector<Slot>(); }
  bool has_index() const { return !slots_.empty(); }

  // Makes it again, and returns whether all the keys differ.
  bool Reindex();

  size_t MemoryBytes() const { return keys_.MemoryBytes() + (slots_.capacity() * sizeof(Slot)); }

  // As a StringDictionary is.
  void Save(WireWriter& out) const { keys_.Save(out); }
  void Save(std::span<const uint32_t> chosen, WireWriter& out) const { keys_.Save(chosen, out); }
  static KeySet Load(WireReader& in) { return KeySet(StringDictionary::Load(in)); }

 private:
  struct Slot {
    uint32_t hash = 0;  // Its high bits are its home, so growing reads no key.
    uint32_t number = kAbsent;
  };

  // The keys that are hashed, and whose slots are fetched, before any is compared.
  static constexpr size_t kStride = 64;

  // The slot that holds `key`, or the empty one where it would go.
  template <bool kIsPadded>
  size_t Probe(std::string_view key, uint32_t hash) const;

  // Calls `visit(i, hash)` for each of `count` keys in turn, having made room to add them.
  template <typename KeyAt, typename Visit>
  void ForEachHash(size_t count, KeyAt key_at, Visit visit);

  void MakeRoom(size_t keys);

  StringDictionary keys_;
  std::vector<Slot> slots_;  // Open addressing.
  int shift_ = 0;
};

}  // namespace millrace

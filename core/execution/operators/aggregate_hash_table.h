#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/function/aggregate/accumulator.h"
#include "core/vector/key_set.h"

namespace millrace {

enum class StateLayout : uint8_t {
  kTagged,
  kUntagged,  // In a journal of format 1: just the bytes of each state, in its version 1.
};

// A partial result: the groups seen in some rows, each with its aggregates'
// states. Queries, window slices and merges across workers all use this.
// Groups are numbered from 0 in the order they were added.
class AggregateHashTable {
 public:
  // `types` must outlive this.
  AggregateHashTable(std::span<const StateType* const> types, bool keyed);

  uint32_t size() const { return keys_.size(); }

  // Keys are from EncodeRowKey().
  std::string_view key(uint32_t group) const { return keys_[group]; }

  std::optional<uint32_t> Find(std::string_view key) const {
    const uint32_t group = keys_.Find(key);
    return group == KeySet::kAbsent ? std::nullopt : std::optional(group);
  }

  // A new group has no states until the next call of FitStates().
  uint32_t FindOrAdd(std::string_view key) { return keys_.FindOrAdd(key); }
  KeySet& keys() { return keys_; }
  void FitStates();

  // For a table with no keys.
  void EnsureOneGroup();

  Accumulator& states(size_t index) { return *states_[index]; }
  const Accumulator& states(size_t index) const { return *states_[index]; }

  // `other` must have been created alike.
  void Merge(const AggregateHashTable& other);
  void Merge(const AggregateHashTable& other, std::span<const uint32_t> targets);

  // For one of another plan. Its group i is `targets[i]` here, and its state `sources[j]` is state
  // j here. A state of another type has had no value, and is passed over, as is kNoSource.
  static constexpr uint32_t kNoSource = UINT32_MAX;
  void Absorb(const AggregateHashTable& other, std::span<const uint32_t> targets,
              std::span<const uint32_t> sources);

  size_t MemoryBytes() const;

  // Writes the keys and then, for each state: its tag as a u32 length and text, a u8 version, and
  // the u32 length of its bytes for all groups. These are stored. `chosen` groups must rise.
  void Save(WireWriter& out) const;
  void Save(std::span<const uint32_t> chosen, WireWriter& out) const;

  // Fills an empty one, which may then be read or merged from, but not added to.
  void Load(WireReader& in, StateLayout layout = StateLayout::kTagged);

  // Likewise, but it can be added to.
  void Restore(WireReader& in, StateLayout layout);

 private:
  std::span<const StateType* const> types_;
  KeySet keys_;
  std::vector<std::unique_ptr<Accumulator>> states_;
};

}  // namespace millrace

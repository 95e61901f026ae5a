#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/function/aggregate/accumulator.h"

namespace millrace {

// A partial result: the groups seen in some rows, each with its aggregates'
// states. Queries, window slices and merges across workers all use this.
// Groups are numbered from 0 in the order they were added.
class AggregateHashTable {
 public:
  AggregateHashTable(std::span<const StateKind> kinds, bool keyed);

  uint32_t size() const { return keys_.size() - 1; }

  // Keys are from EncodeRowKey().
  std::string_view key(uint32_t group) const { return keys_[group + 1]; }

  std::optional<uint32_t> Find(std::string_view key) const {
    const uint32_t code = keys_.Find(key);
    return code == kMissingCode ? std::nullopt : std::optional(code - 1);
  }

  // A new group has no states until the next call of FitStates().
  uint32_t FindOrAdd(std::string_view key) { return keys_.Intern(key) - 1; }
  void FitStates();

  Accumulator& states(size_t index) { return *states_[index]; }
  const Accumulator& states(size_t index) const { return *states_[index]; }

  // `other` must have been created alike.
  void Merge(const AggregateHashTable& other);

  size_t MemoryBytes() const;
  void Save(WireWriter& out) const;

  // Fills an empty one, which may then be read or merged from, but not added to.
  void Load(WireReader& in);

  // Likewise, but it can be added to.
  void Restore(WireReader& in);

 private:
  StringDictionary keys_;
  std::vector<std::unique_ptr<Accumulator>> states_;
};

}  // namespace millrace

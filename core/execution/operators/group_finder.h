#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/execution/operators/aggregate_hash_table.h"
#include "core/vector/dictionary_cache.h"
#include "core/vector/row_key.h"

namespace millrace {

// Finds each row's group.
//
// Where every key is a label or a small whole number, the keys together make an
// index into a dense array of groups already found, and a row costs one load.
// Other rows, and the first with each index, go by their encoded key.
class GroupFinder {
 public:
  using Admit = KeySet::Admit;

  // Takes the keys of the next batch.
  void SetKeys(std::vector<Vector> keys, size_t rows);

  const std::vector<Vector>& keys() const { return keys_; }

  // Each row's place in the dense array, or null if this batch has none, and the array's size.
  const uint32_t* indices() const { return indices_; }
  size_t index_bound() const { return index_bound_; }

  // Must be called before Find() is given another AggregateHashTable than last time.
  void Forget();

  // Returns the groups of `rows`, indexed by row, having removed from `rows` any
  // whose group was not admitted.
  const uint32_t* Find(AggregateHashTable& groups, Mask& rows, Admit admit);

 private:
  // The dense array is at most 2^kMaxIndexBits entries of four bytes.
  static constexpr int kMaxIndexBits = 20;
  static constexpr uint32_t kUnknown = KeySet::kAbsent;

  // One key's part of the index.
  struct Field {
    DictionaryWatch labels;
    int bits = 0;
    std::vector<uint32_t> numbers;  // A number key's values plus one; 0 if missing.
  };

  bool ComputeIndices(size_t rows);

  std::vector<Vector> keys_;
  std::vector<Field> fields_;
  const uint32_t* indices_ = nullptr;  // Null if this batch has none.
  size_t index_bound_ = 0;
  std::array<uint32_t, kBatchRows> combined_indices_{};
  std::vector<uint32_t> group_by_index_;
  std::vector<uint32_t> known_indices_;
  std::array<uint32_t, kBatchRows> found_{};
  RowKeyEncoder encoder_;
  std::vector<uint32_t> unknown_rows_;
  std::vector<uint32_t> their_groups_;
};

}  // namespace millrace

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/execution/operators/aggregate_hash_table.h"
#include "core/vector/dictionary_cache.h"

namespace millrace {

// States that are indexed by a query's one key, so that no row has to find its group. The index
// is a label's code, or a small whole number plus one; 0 is for a missing key.
//
// A query starts with these, and moves them into AggregateHashTable at its end or at the first
// batch that they cannot take. A group's rows are thus still added in order, and round alike.
class DirectGroups {
 public:
  // Null unless every state is small, and one counts rows and so tells which indices are in use.
  static std::unique_ptr<DirectGroups> Create(std::span<const StateType* const> types);

  // Makes room for a batch of `key`, whose indices are below `bound`, or returns false.
  bool Cover(const Vector& key, size_t bound);

  Accumulator& states(size_t index) { return *states_[index]; }

  // `groups` must be empty, and have been created alike.
  void MoveInto(AggregateHashTable& groups) const;

 private:
  // These keep a query over a few rows to a few megabytes.
  static constexpr size_t kMaxStates = 256 * kKiB;  // Of all kinds together.
  static constexpr size_t kMaxLabelBytes = 4 * kMiB;

  bool CopyNewLabels(const std::shared_ptr<const StringDictionary>& source);

  std::vector<std::unique_ptr<Accumulator>> states_;
  const Accumulator* row_counts_ = nullptr;
  PhysicalType key_type_ = PhysicalType::kFloat64;

  // For a string key. They are copied, since their source may be cleared.
  DictionaryWatch source_;
  std::shared_ptr<StringDictionary> labels_;
};

}  // namespace millrace

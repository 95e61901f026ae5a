#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/vector/column.h"

namespace millrace {

// Drops rows whose key is that of one of the last few let through. A row whose
// key is missing altogether has no identity, and always passes.
class Deduplicator {
 public:
  Deduplicator(std::vector<size_t> columns, uint64_t last)
      : columns_(std::move(columns)), last_(last) {}

  // Removes the duplicates from `rows`.
  void Apply(const Batch& batch, Mask& rows);

  // From Begin() until Keep(), what Apply() learns can be taken back. Rows that could not be
  // stored must not pass for duplicates when they come again.
  void Begin() { tentative_ = true; }
  void Keep();
  void Undo();

  uint64_t MemoryBytes() const {
    return key_bytes_ + (recent_.size() * sizeof(std::string)) +
           (known_.capacity() * sizeof(std::string_view));
  }

 private:
  std::vector<size_t> columns_;
  uint64_t last_;
  std::deque<std::string> recent_;
  absl::flat_hash_set<std::string_view> known_;  // Views of `recent_`.
  uint64_t key_bytes_ = 0;

  bool tentative_ = false;
  size_t learnt_ = 0;
  std::vector<std::string> forgotten_;
};

}  // namespace millrace

#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/vector/column.h"

namespace millrace {

// The key of each row of `batch` in `columns`, as label row + 1. A row whose key is missing
// altogether has no identity, and gets an empty one.
StringDictionary EncodeDedupKeys(const Batch& batch, std::span<const size_t> columns);

// Finds the rows whose key is that of one of the last few let through. A row with no identity
// always passes.
class Deduplicator {
 public:
  explicit Deduplicator(uint64_t last) : last_(last) {}

  // `keys` are those of the next rows, which `worker` is to keep.
  Mask FindDuplicates(const StringDictionary& keys, uint32_t worker = 0);

  // For a worker whose rows are lost: they must not pass for duplicates if they come again.
  void Forget(uint32_t worker);

  // Likewise for rows that could not be stored. From Begin() until Keep(), what is learnt can be
  // taken back.
  void Begin() { tentative_ = true; }
  void Keep();
  void Undo();

  uint64_t MemoryBytes() const {
    return key_bytes_ + (recent_.size() * sizeof(Entry)) +
           (known_.capacity() * sizeof(std::string_view));
  }

 private:
  struct Entry {
    std::string key;
    uint32_t worker = 0;
  };

  void Reindex();

  uint64_t last_;
  std::deque<Entry> recent_;
  absl::flat_hash_set<std::string_view> known_;  // Views of `recent_`.
  uint64_t key_bytes_ = 0;

  bool tentative_ = false;
  size_t learnt_ = 0;
  std::vector<Entry> forgotten_;
};

}  // namespace millrace

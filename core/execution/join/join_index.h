#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/planner/logical_plan.h"
#include "core/vector/dictionary_cache.h"
#include "core/vector/record_batch.h"

namespace millrace {

// The right side of a join, arranged so that the rows which may match a left row lie together: by
// key, then by the first bound, and then as they came.
class JoinIndex {
 public:
  struct Range {
    bool empty() const { return begin >= end; }

    uint32_t begin = 0;
    uint32_t end = 0;
  };

  // The left sides of a join's keys and then of its bounds, over one batch.
  struct Probe {
    std::vector<Vector> values;
    std::vector<DictionaryCache<uint64_t>> labels;
    std::vector<uint64_t> words;
  };

  // `rows` have the join's right columns, the right sides of its keys and of its bounds, and then
  // their ordinals. Keys that are strings must have one code for each text. `join` must outlive
  // this.
  JoinIndex(const LogicalJoin& join, RecordBatch rows);

  // Sets the range of each of `rows`. Only a join's conditions can still rule any out.
  void Find(Probe& probe, size_t size, const Mask& rows, std::span<Range> ranges) const;

  // The right columns. They end with one more row, which is all null.
  const Columns& columns() const { return columns_; }
  uint32_t size() const { return size_; }

  // Whether some row can match nothing, for lack of a key or a bound.
  bool has_null_key() const { return has_null_key_; }

  size_t MemoryBytes() const;

 private:
  // Each value of a key is one word, or two, and equal just where those are.
  void WriteWords(size_t key, const Vector& values, size_t size, const uint64_t* of_labels,
                  uint64_t* words) const;
  size_t FindSlot(const uint64_t* words) const;
  uint32_t AddGroup(const uint64_t* words);
  std::vector<uint32_t> FindGroups(const RecordBatch& rows);
  void PlaceGroups(std::span<const uint32_t> groups, std::vector<uint32_t>& order);
  void SummariseBound(const Vector& values, Comparison comparison, std::span<const uint32_t> order);
  Range Narrow(Range range, size_t bound, uint64_t value) const;

  const LogicalJoin& join_;
  Columns columns_;
  uint32_t size_ = 0;
  bool has_null_key_ = false;

  std::vector<size_t> word_of_key_;
  size_t key_words_ = 0;
  std::vector<std::shared_ptr<const StringDictionary>> labels_;  // Of each key that is a string.

  // Open addressing, at most half full. A slot has the words of a key, and then one that is 0 if it
  // is free. That is the group's number plus one while they are counted, and then its Range.
  std::vector<uint64_t> slots_;
  size_t slot_mask_ = 0;
  uint32_t groups_ = 0;
  std::vector<uint32_t> group_ends_;

  // For each bound and row, the most favourable value from there to one end of its group. These are
  // in order even if the values are not, as with intervals that overlap.
  std::vector<std::vector<uint64_t>> extremes_;
};

}  // namespace millrace

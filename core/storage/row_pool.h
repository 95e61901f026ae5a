#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/vector/dictionary_cache.h"
#include "core/vector/record_batch.h"

namespace millrace {

// Rows in numbered slots, which are written over and over. Its owner says which slots are in use.
// Labels that no slot has any longer are freed as it goes.
class RowPool {
 public:
  // Is null in every column, and must not be written.
  static constexpr uint32_t kNullSlot = 0;

  // Row `rows[i]` of a batch is for `slots[i]`. Where a slot comes twice, the later stands.
  struct Moves {
    void Add(size_t row, uint32_t slot) {
      rows.push_back(static_cast<uint32_t>(row));
      slots.push_back(slot);
    }
    void Clear() {
      rows.clear();
      slots.clear();
    }

    std::vector<uint32_t> rows;
    std::vector<uint32_t> slots;
  };

  explicit RowPool(std::span<const Type> types);

  void Write(size_t column, const Vector& values, const Moves& moves);

  // Column i is written from the batch's column `sources[i]`.
  void Write(const Batch& batch, std::span<const uint32_t> sources, const Moves& moves);

  Vector column(size_t index) const { return rows_.columns[index]->From(0); }

  // `out` then shares its labels.
  void Gather(size_t column, std::span<const uint32_t> slots, Column& out) const {
    out.Gather(rows_.columns[column]->From(0), slots);
  }
  RecordBatch Gather(std::span<const uint32_t> slots) const {
    return rows_.GatherSharingLabels(slots);
  }

  // With labels of their own.
  RecordBatch Copy(std::span<const uint32_t> slots) const { return rows_.Gather(slots); }

  size_t MemoryBytes() const { return rows_.MemoryBytes(); }

 private:
  void WriteStrings(size_t column, const Vector& values, const Moves& moves);
  void DropUnusedLabels(size_t column);

  RecordBatch rows_;
  std::vector<DictionaryCache<uint32_t>> recoded_;
};

}  // namespace millrace

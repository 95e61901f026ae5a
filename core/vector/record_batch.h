#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/base/wire.h"
#include "core/vector/column.h"

namespace millrace {

// Columns of equal length, of any number of rows: a result, or one in the making.
struct RecordBatch {
  RecordBatch() = default;
  explicit RecordBatch(std::span<const Type> types);

  size_t rows() const { return columns.empty() ? rows_without_columns : columns.front()->size(); }

  // Calls `visit(batch)` over all rows.
  template <typename Visit>
  void ForEachBatch(Visit visit) const {
    for (size_t offset = 0; offset < rows(); offset += kBatchRows) {
      visit(Batch{&columns, offset, std::min(kBatchRows, rows() - offset), offset});
    }
  }

  // The given rows in that order, with only the labels that they use.
  RecordBatch Gather(std::span<const uint32_t> chosen) const;

  // The same rows, with no text copied: they share all of these labels.
  RecordBatch GatherSharingLabels(std::span<const uint32_t> chosen) const;

  // `other` must have the same types.
  void Append(const RecordBatch& other);

  // For rows from before a stream's columns changed. A column that is new, or has another physical
  // type, is all missing.
  void Conform(std::span<const Type> types);

  size_t MemoryBytes() const;

  // Writes the number of rows and then each column: its float64s; its labels and codes; or its
  // integers, a u32 count of null flags (none, or one a row) and those. The reader must know the
  // types.
  void Save(WireWriter& out) const;
  static RecordBatch Load(WireReader& in, std::span<const Type> types);

  Columns columns;

  // Counts only while there are no columns, as in a stream whose records have all been empty.
  size_t rows_without_columns = 0;
};

}  // namespace millrace

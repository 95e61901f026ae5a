#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "core/vector/column_writer.h"
#include "core/vector/record_batch.h"

namespace millrace {

// The rows that a sink holds, and the partial results that it makes of them.
class RowBuffer {
 public:
  // Only a category has one code for each text.
  explicit RowBuffer(std::vector<Type> types);

  // `rows` are among the first `size` of each of `columns`.
  void Append(std::span<const Vector> columns, size_t size, const Mask& rows);

  // Rows that are equal in `keys` go in the same part, on every worker.
  std::vector<std::string> TakePartials(size_t parts, std::span<const uint32_t> keys);
  absl::Status Merge(std::span<const std::string> partials);

  RecordBatch Take();
  size_t MemoryBytes() const { return rows_.MemoryBytes(); }

 private:
  std::vector<Type> types_;
  std::vector<ColumnWriter> writers_;
  RecordBatch rows_;
};

}  // namespace millrace

#pragma once

#include "core/base/mask.h"
#include "core/vector/column.h"
#include "core/vector/dictionary_cache.h"

namespace millrace {

// Appends chosen rows of batch after batch to a column, recoding strings into
// the column's own labels.
class ColumnWriter {
 public:
  // A category's labels are shared between rows; text is just copied.
  explicit ColumnWriter(Type type) : interns_(type != Type::kText) {}

  // `rows` are among the first `size` of `values`.
  void Append(const Vector& values, size_t size, const Mask& rows, Column& out);

 private:
  bool interns_;
  DictionaryWatch target_;
  DictionaryCache<uint32_t> recoded_;
  uint32_t unchanged_codes_ = 0;  // Those below this are recoded as themselves.
};

// Likewise for a column that holds no strings yet, or only those of the same dictionary. It shares
// that, which must then not be cleared while the column is in use.
void AppendSharingLabels(const Vector& values, size_t size, const Mask& rows, Column& out);

// A column that has the batch's rows first: its own, or else a copy that shares its labels.
std::shared_ptr<Column> ColumnFromStart(const Batch& batch, size_t index);

}  // namespace millrace

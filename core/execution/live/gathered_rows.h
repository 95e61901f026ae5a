#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/storage/named_rows.h"
#include "core/vector/column_writer.h"

namespace millrace {

// A copy of some columns of the rows that it is given, with their ordinals as one more.
class GatheredRows {
 public:
  // `columns` describes those at `sources`.
  GatheredRows(NamedColumns columns, std::vector<uint32_t> sources);

  void Append(const Batch& batch, const Mask& rows);

  // Keeps just those, in that order.
  void Keep(std::span<const uint32_t> chosen) { rows_ = rows_.Gather(chosen); }
  RecordBatch Take();

  const RecordBatch& rows() const { return rows_; }
  size_t size() const { return rows_.rows(); }
  uint32_t ordinal_column() const { return static_cast<uint32_t>(sources_.size()); }

  // These bytes are stored.
  void Save(WireWriter& out) const;
  void Load(WireReader& in);

 private:
  NamedColumns columns_;
  std::vector<uint32_t> sources_;
  std::vector<ColumnWriter> writers_;
  RecordBatch rows_;
};

// The batches of rows whose last column has their ordinals.
std::vector<Batch> BatchesWithOrdinals(const RecordBatch& rows);

}  // namespace millrace

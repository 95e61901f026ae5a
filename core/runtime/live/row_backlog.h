#pragma once

#include <cstdint>
#include <vector>

#include "core/vector/column_writer.h"
#include "core/vector/schema.h"

namespace millrace::runtime {

// A copy of some columns of a stream's latest batches, for views to take later.
class RowBacklog {
 public:
  struct Arrival {
    Batch batch;  // It has the stream's columns in their places. Those not chosen are null.
    double time = 0;
  };

  RowBacklog(const Schema& schema, std::vector<uint32_t> chosen);
  RowBacklog(const RowBacklog&) = delete;

  void Append(const Batch& batch, double time);
  void Clear();

  const std::vector<Arrival>& arrivals() const { return arrivals_; }
  size_t rows() const { return rows_; }
  uint64_t MemoryBytes() const;

 private:
  std::vector<uint32_t> chosen_;
  std::vector<ColumnWriter> writers_;  // One for each of those.
  Columns columns_;
  std::vector<Arrival> arrivals_;
  size_t rows_ = 0;
};

}  // namespace millrace::runtime

#include "native/server/streams/derived_rows.h"

#include <utility>

namespace millrace {

void DerivedRows::Add(RecordBatch rows) {
  const std::scoped_lock lock(mutex_);
  new_bytes_ += rows.MemoryBytes();
  const uint64_t first_row = std::exchange(end_row_, end_row_ + rows.rows());
  parts_.push_back({first_row, std::move(rows)});
}

bool DerivedRows::empty() {
  const std::scoped_lock lock(mutex_);
  return parts_.empty();
}

uint64_t DerivedRows::TakeNewBytes() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(new_bytes_, 0);
}

// A checkpoint falls between two parts, never within one.
std::vector<RecordBatch> DerivedRows::Between(uint64_t first_row, uint64_t end_row) {
  const std::scoped_lock lock(mutex_);
  std::vector<RecordBatch> batches;
  for (const Part& part : parts_) {
    if (part.first_row >= first_row && part.first_row < end_row) batches.push_back(part.rows);
  }
  return batches;
}

void DerivedRows::Write(Database& database, const StreamLog& log,
                        StreamLog::Checkpoint& checkpoint) {
  const StreamPosition& position = checkpoint.metadata.position;
  const std::vector<Type>& types = checkpoint.spec->schema().types();
  WriteBatch batch{.spec = checkpoint.spec};
  size_t bytes = 0;
  for (RecordBatch& rows : Between(log.CountRows(database), position.end_row)) {
    if (batch.groups.empty() || batch.groups.back().rows.rows() >= kRowGroupRows ||
        bytes >= kRowGroupBytes) {
      batch.groups.push_back({RecordBatch(types)});
      bytes = 0;
    }
    rows.Conform(types);
    bytes += rows.MemoryBytes();
    batch.groups.back().rows.Append(rows);
  }
  log.Declare(database, *checkpoint.spec);
  if (!batch.groups.empty()) log.Append(database, batch, position.last_arrival);
  checkpoint.group = log.CountGroups(database);
}

void DerivedRows::Forget(uint64_t end_row) {
  const std::scoped_lock lock(mutex_);
  while (!parts_.empty() && parts_.front().first_row < end_row) parts_.pop_front();
}

}  // namespace millrace

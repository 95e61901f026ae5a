#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "native/journal/stream_log.h"

namespace millrace {

// The rows that a durable stream has had from its query since its last checkpoint. They are written
// only with the next, since until then a replay of its sources makes them again. Any thread may use
// it.
class DerivedRows {
 public:
  // `end_row` is the number of rows that the stream has had.
  explicit DerivedRows(uint64_t end_row) : end_row_(end_row) {}

  void Add(RecordBatch rows);
  bool empty();

  // Of those added since this was last asked.
  uint64_t TakeNewBytes();

  // Appends those before `checkpoint` that the log lacks, and makes it stand after them.
  void Write(Database& database, const StreamLog& log, StreamLog::Checkpoint& checkpoint);

  // Once those before it are on disk.
  void Forget(uint64_t end_row);

 private:
  struct Part {
    uint64_t first_row = 0;
    RecordBatch rows;
  };

  std::vector<RecordBatch> Between(uint64_t first_row, uint64_t end_row);

  std::mutex mutex_;
  std::deque<Part> parts_;
  uint64_t end_row_;
  uint64_t new_bytes_ = 0;
};

}  // namespace millrace

#pragma once

#include <memory>
#include <utility>

#include "core/execution/operators/query.h"
#include "core/storage/snapshot.h"

namespace millrace {

// Runs a query over a snapshot in short steps, between which the host can take
// input or drop the scan.
class Scan {
 public:
  Scan(Snapshot snapshot, std::unique_ptr<Query> query)
      : snapshot_(std::move(snapshot)), query_(std::move(query)) {}

  // Returns whether the scan is complete.
  absl::StatusOr<bool> Step();

  Query& query() { return *query_; }

  // Those that the zone maps did not rule out.
  size_t blocks_read() const { return blocks_read_; }

 private:
  Snapshot snapshot_;
  std::unique_ptr<Query> query_;
  size_t next_block_ = 0;
  size_t blocks_read_ = 0;
};

}  // namespace millrace

#include "core/execution/operators/scan.h"

namespace millrace {
namespace {

// About a millisecond of a simple query.
constexpr size_t kRowsPerStep = 256 * kKiB;

}  // namespace

absl::StatusOr<bool> Scan::Step() {
  for (size_t rows = 0; next_block_ < snapshot_.blocks.size() && !query_->satisfied();
       ++next_block_) {
    if (rows >= kRowsPerStep) return false;
    const Block& block = *snapshot_.blocks[next_block_];
    if (!query_->filter().MayMatch(block.columns)) continue;
    for (size_t offset = 0; offset < block.rows; offset += kBatchRows) {
      const Batch batch = snapshot_.BatchAt(block, offset);
      query_->Add(batch, snapshot_.LiveRows(block, batch));
    }
    if (query_->MemoryBytes() > kMaxQueryBytes) {
      return LimitExceeded(
          "a query's groups or rows pass the limit of 400 MiB; add a filter or a limit");
    }
    rows += block.rows;
    ++blocks_read_;
  }
  return true;
}

}  // namespace millrace

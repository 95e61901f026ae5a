#include "core/storage/snapshot.h"

#include <algorithm>

namespace millrace {

Batch Snapshot::BatchAt(const Block& block, size_t offset, size_t end) const {
  const uint64_t position = block.position + offset;
  return {.columns = &block.columns,
          .offset = offset,
          .size = std::min(kBatchRows, std::min(block.rows, end) - offset),
          .position = position,
          .ordinal = first_ordinal + position};
}

Mask Snapshot::LiveRows(const Block& block, const Batch& batch) const {
  const auto row_at = [&](uint64_t position) {
    return static_cast<size_t>(std::clamp(position, batch.position, batch.position + batch.size) -
                               batch.position);
  };
  Mask live = Mask::Range(row_at(begin_position), row_at(end_position));
  if (block.expiry != nullptr && block.expiry->zone.min <= cutoff) {
    live &= Compare(Comparison::kGreater,
                    std::span(block.expiry->numbers).subspan(batch.offset, batch.size), cutoff);
  }
  return live;
}

uint64_t Snapshot::CountRows() const {
  uint64_t count = 0;
  for (const auto& block : blocks) {
    const bool none_expired = block->expiry == nullptr || !(block->expiry->zone.min <= cutoff);
    if (none_expired && block->position >= begin_position &&
        block->end_position() <= end_position) {
      count += block->rows;
      continue;
    }
    for (size_t offset = 0; offset < block->rows; offset += kBatchRows) {
      count += LiveRows(*block, BatchAt(*block, offset)).Count();
    }
  }
  return count;
}

}  // namespace millrace

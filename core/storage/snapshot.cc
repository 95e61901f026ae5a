#include "core/storage/snapshot.h"

#include <algorithm>

namespace millrace {

size_t Block::RowsBefore(uint64_t ordinal) const {
  if (ordinal >= end_ordinal()) return rows;
  const auto run = std::ranges::upper_bound(runs, ordinal, {}, &Run::end_ordinal);
  const size_t length = run->end_row - (run == runs.begin() ? 0 : std::prev(run)->end_row);
  return run->end_row - std::min<uint64_t>(length, run->end_ordinal - ordinal);
}

size_t Block::RowsArrivedBy(double time) const {
  const auto later = std::ranges::upper_bound(arrivals, time, {}, &Arrival::time);
  return later == arrivals.begin() ? 0 : std::prev(later)->end_row;
}

// A batch ends with its run, unless runs are so short that listing the ordinals costs less.
Batch BlockReader::BatchAt(const Block& block, size_t offset, size_t end) {
  constexpr size_t kShortRun = kBatchRows / 8;
  auto run = std::ranges::upper_bound(block.runs, offset, {}, &Block::Run::end_row);
  Batch batch{.columns = &block.columns,
              .offset = offset,
              .size = std::min(kBatchRows, end - offset),
              .ordinal = run->end_ordinal - (run->end_row - offset)};
  const size_t in_run = run->end_row - offset;
  if (in_run >= batch.size || in_run >= kShortRun) {
    batch.size = std::min(batch.size, in_run);
    return batch;
  }
  ordinals_.resize(batch.size);
  for (size_t row = offset; row < offset + batch.size; ++row) {
    if (row == run->end_row) ++run;
    ordinals_[row - offset] = run->end_ordinal - (run->end_row - row);
  }
  batch.ordinals = ordinals_.data();
  return batch;
}

Snapshot Snapshot::Of(Columns columns, size_t rows) {
  if (rows == 0) return {};
  const auto end = static_cast<uint32_t>(rows);
  return {{std::make_shared<Block>(Block{rows, std::move(columns), {{end, rows}}, {{end, 0}}})},
          0,
          rows};
}

Mask Snapshot::LiveRows(const Block& block, const Batch& batch) const {
  const auto row_at = [&](uint64_t ordinal) {
    return std::clamp(block.RowsBefore(ordinal), batch.offset, batch.offset + batch.size) -
           batch.offset;
  };
  Mask live = Mask::Range(row_at(begin_ordinal), row_at(end_ordinal));
  if (block.expiry != nullptr && block.expiry->zone.min <= cutoff) {
    live &= Compare(Comparison::kGreater,
                    std::span(block.expiry->numbers).subspan(batch.offset, batch.size), cutoff);
  }
  if (block.undated.empty()) return live;
  const size_t end = std::min(block.RowsArrivedBy(arrival_cutoff), batch.offset + batch.size);
  Mask stale;
  for (auto row = std::ranges::lower_bound(block.undated, batch.offset);
       row != block.undated.end() && *row < end; ++row)
    stale.Add(*row - batch.offset);
  return live ^ (live & stale);
}

void Snapshot::KeepNewest(uint64_t rows) {
  begin_ordinal = std::max(begin_ordinal, end_ordinal - std::min(rows, end_ordinal));
  std::erase_if(blocks, [&](const auto& block) { return block->end_ordinal() <= begin_ordinal; });
}

uint64_t Snapshot::CountRows() const {
  uint64_t count = 0;
  for (const auto& block : blocks) {
    if (block->expiry == nullptr ||
        (!(block->expiry->zone.min <= cutoff) && block->undated.empty())) {
      count += block->RowsBefore(end_ordinal) - block->RowsBefore(begin_ordinal);
      continue;
    }
    for (size_t offset = 0; offset < block->rows; offset += kBatchRows) {
      const Batch batch{.offset = offset, .size = std::min(kBatchRows, block->rows - offset)};
      count += LiveRows(*block, batch).Count();
    }
  }
  return count;
}

}  // namespace millrace

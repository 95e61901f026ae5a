#include "core/storage/table.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace millrace {
namespace {

// Short enough that a block is a small part of what may be kept.
size_t ChooseBlockRows(std::span<const Type> types, const Retention& retention) {
  uint64_t row_bytes = 0;
  for (const Type type : types) row_bytes += IsString(type) ? sizeof(uint32_t) : sizeof(double);
  const uint64_t bytes =
      std::min<uint64_t>(kMaxBlockBytes, retention.bytes.value_or(UINT64_MAX) / 64);
  const uint64_t rows = std::min(bytes / row_bytes, retention.rows.value_or(UINT64_MAX) / 4);
  return std::bit_floor(std::clamp<uint64_t>(rows, kMinBlockRows, kMaxBlockRows));
}

uint64_t BytesWithoutLabels(const Block& block, std::optional<size_t> time_column) {
  uint64_t bytes = sizeof(block) + (block.arrivals.capacity() * sizeof(Block::Arrival));
  for (const auto& column : block.columns) bytes += column->MemoryBytes();
  if (block.expiry != nullptr && time_column && block.expiry != block.columns[*time_column]) {
    bytes += block.expiry->MemoryBytes();
  }
  return bytes;
}

}  // namespace

Table::Table(std::vector<Type> types, Retention retention, std::optional<size_t> time_column,
             uint64_t first_ordinal)
    : types_(std::move(types)),
      retention_(retention),
      time_column_(time_column),
      first_ordinal_(first_ordinal),
      block_rows_(ChooseBlockRows(types_, retention)) {
  for (const Type type : types_) feeds_.push_back({.writer = ColumnWriter(type)});
}

void Table::Append(const Batch& batch, double arrival_time, double horizon) {
  if (retention_.rows == 0) {
    if (time_column_) {
      const std::span<const double> times = batch.numbers(*time_column_);
      AdvanceTime(FindBounds(times, Compare(Comparison::kLessOrEqual, times, horizon)).max);
    }
    begin_position_ = end_position_ += batch.size;
    return;
  }
  for (size_t done = 0; done < batch.size;) {
    Batch part = batch;
    part.offset += done;
    part.size = std::min(batch.size - done, block_rows_ - OpenBlock().rows);
    AppendToBlock(part, arrival_time, horizon);
    if (open_->rows == block_rows_) FinishBlock();
    done += part.size;
  }
  Evict();
}

Block& Table::OpenBlock() {
  if (open_ != nullptr) return *open_;
  open_ = std::make_shared<Block>();
  open_->position = end_position_;
  for (size_t i = 0; i < types_.size(); ++i) {
    Column& column = *open_->columns.emplace_back(std::make_shared<Column>(types_[i]));
    if (column.is_string()) {
      Feed& feed = feeds_[i];
      if (feed.labels == nullptr) {
        feed.labels = column.labels;
        feed.labels_since = end_position_;
      }
      column.labels = feed.labels;
      column.codes.reserve(block_rows_);
    } else {
      column.numbers.reserve(block_rows_);
      column.zone = {};
    }
  }
  if (retention_.ms && time_column_) open_->expiry = open_->columns[*time_column_];
  return *open_;
}

void Table::FinishBlock() {
  const uint64_t rows_kept = retention_.rows.value_or(finished_.size() * block_rows_);
  uint64_t bytes = BytesWithoutLabels(*open_, time_column_);
  for (size_t i = 0; i < types_.size(); ++i) {
    Feed& feed = feeds_[i];
    if (feed.labels == nullptr) continue;
    const bool replace =
        types_[i] == Type::kText ||
        (retention_.bytes && feed.labels->MemoryBytes() > *retention_.bytes / 8 / types_.size()) ||
        (retention_.bounded() &&
         feed.labels->WorthReplacing(end_position_ - feed.labels_since, rows_kept));
    if (!replace) continue;
    feed.labels->Seal();
    bytes += feed.labels->MemoryBytes();
    feed.labels = nullptr;
  }
  finished_bytes_ += bytes;
  finished_.push_back({std::move(open_), bytes});
}

void Table::AppendToBlock(const Batch& batch, double arrival_time, double horizon) {
  Block& block = *open_;
  const Mask all = Mask::All(batch.size);
  if (time_column_) RecordExpiry(block, batch.numbers(*time_column_), horizon);
  for (size_t i = 0; i < types_.size(); ++i) {
    Column& column = *block.columns[i];
    feeds_[i].writer.Append(batch.column(i), batch.size, all, column);
    if (column.is_float()) column.zone.Include(FindBounds(batch.numbers(i), all));
  }
  block.rows += batch.size;
  end_position_ += batch.size;
  if (block.arrivals.empty() || block.arrivals.back().time != arrival_time) {
    block.arrivals.push_back({0, arrival_time});
  }
  block.arrivals.back().end_row = static_cast<uint32_t>(block.rows);
}

// A row without a believable time takes the newest one before it, which is why
// its block then needs an expiry column of its own.
void Table::RecordExpiry(Block& block, std::span<const double> times, double horizon) {
  const Mask dated = Compare(Comparison::kLessOrEqual, times, horizon);
  const bool was_undated = newest_time_ == -kInfinity;
  double newest = newest_time_;
  newest_time_ = std::max(newest_time_, FindBounds(times, dated).max);
  if (block.expiry == nullptr) return;

  const bool shared = std::ranges::count(block.columns, block.expiry) != 0;
  if (shared && dated.Count() < times.size())
    block.expiry = std::make_shared<Column>(*block.expiry);
  if (!shared || dated.Count() < times.size()) {
    for (size_t row = 0; row < times.size(); ++row) {
      if (dated.Has(row)) newest = std::max(newest, times[row]);
      const double fallback = newest == -kInfinity ? kInfinity : newest;
      block.expiry->numbers.push_back(dated.Has(row) ? times[row] : fallback);
      block.expiry->zone.Include(block.expiry->numbers.back());
    }
  }
  if (was_undated && newest_time_ != -kInfinity) {
    DateUndatedRows(*std::ranges::find_if(times, [&](double time) { return time <= horizon; }));
  }
}

// Rows that came before any time at all leave with the first that had one.
void Table::DateUndatedRows(double time) {
  const auto date = [&](const Block& block) {
    if (block.expiry == nullptr || block.expiry->zone.max != kInfinity) return;
    block.expiry->zone = {};
    for (double& expiry : block.expiry->numbers) {
      if (expiry == kInfinity) expiry = time;
      block.expiry->zone.Include(expiry);
    }
  };
  for (const Entry& entry : finished_) date(*entry.block);
  if (open_ != nullptr) date(*open_);
}

void Table::AdvanceTime(double time) {
  if (!(time > newest_time_)) return;
  if (newest_time_ == -kInfinity) DateUndatedRows(time);
  newest_time_ = time;
  Evict();
}

void Table::EvictBefore(uint64_t position) {
  begin_position_ = std::clamp(position, begin_position_, end_position_);
  if (open_ != nullptr && begin_position_ == end_position_) FinishBlock();
  Evict();
}

void Table::Evict() {
  if (retention_.rows && end_position_ - begin_position_ > *retention_.rows) {
    begin_position_ = end_position_ - *retention_.rows;
  }
  const auto all_gone = [&](const Block& block) {
    return block.end_position() <= begin_position_ ||
           (block.expiry != nullptr && block.expiry->zone.max <= cutoff());
  };
  while (!finished_.empty() && all_gone(*finished_.front().block)) DropOldestBlock();
  // One early-clocked row can hold the oldest block while later ones expire.
  if (retention_.ms && finished_.size() >= next_sweep_blocks_) {
    std::erase_if(finished_, [&](const Entry& entry) {
      const bool gone = all_gone(*entry.block);
      if (gone) finished_bytes_ -= entry.bytes;
      return gone;
    });
    next_sweep_blocks_ = finished_.size() + (finished_.size() / 8) + 1;
  }
  next_sweep_blocks_ = std::min(next_sweep_blocks_, (2 * finished_.size()) + 1);
  while (retention_.bytes && MemoryBytes() > *retention_.bytes &&
         (open_ != nullptr || !finished_.empty())) {
    if (finished_.empty()) FinishBlock();
    DropOldestBlock();
  }
}

void Table::DropOldestBlock() {
  begin_position_ = std::max(begin_position_, finished_.front().block->end_position());
  finished_bytes_ -= finished_.front().bytes;
  finished_.pop_front();
  if (!finished_.empty() || open_ != nullptr) return;
  for (Feed& feed : feeds_) feed.labels = nullptr;
}

double Table::cutoff() const {
  return retention_.ms && newest_time_ != -kInfinity ? newest_time_ - *retention_.ms : kMissing;
}

Snapshot Table::TakeSnapshot() const {
  Snapshot snapshot{.begin_position = begin_position_,
                    .end_position = end_position_,
                    .first_ordinal = first_ordinal_,
                    .cutoff = cutoff()};
  for (const Entry& entry : finished_) snapshot.blocks.push_back(entry.block);
  if (open_ != nullptr) snapshot.blocks.push_back(open_);
  return snapshot;
}

uint64_t Table::MemoryBytes() const {
  uint64_t bytes =
      finished_bytes_ + (open_ != nullptr ? BytesWithoutLabels(*open_, time_column_) : 0);
  for (const Feed& feed : feeds_) bytes += feed.labels != nullptr ? feed.labels->MemoryBytes() : 0;
  return bytes;
}

}  // namespace millrace

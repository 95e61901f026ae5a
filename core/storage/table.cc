#include "core/storage/table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

namespace millrace {
namespace {

// Short enough that a block is a small part of what may be kept.
size_t ChooseBlockRows(std::span<const Type> types, const Retention& retention) {
  uint64_t row_bytes = types.empty() ? 1 : 0;
  for (const Type type : types) row_bytes += IsString(type) ? sizeof(uint32_t) : sizeof(double);
  const uint64_t bytes =
      std::min<uint64_t>(kMaxBlockBytes, retention.bytes.value_or(UINT64_MAX) / 64);
  const uint64_t rows = std::min(bytes / row_bytes, retention.rows.value_or(UINT64_MAX) / 4);
  return std::bit_floor(std::clamp<uint64_t>(rows, kMinBlockRows, kMaxBlockRows));
}

uint64_t BytesWithoutLabels(const Block& block, std::optional<size_t> time_column) {
  uint64_t bytes = sizeof(block) + (block.arrivals.capacity() * sizeof(Block::Arrival)) +
                   (block.runs.capacity() * sizeof(Block::Run)) +
                   (block.undated.capacity() * sizeof(uint32_t));
  for (const auto& column : block.columns) bytes += column->MemoryBytes();
  if (block.expiry != nullptr && time_column && block.expiry != block.columns[*time_column]) {
    bytes += block.expiry->MemoryBytes();
  }
  return bytes;
}

}  // namespace

Table::Table(std::vector<Type> types, Retention retention, std::optional<size_t> time_column)
    : types_(std::move(types)),
      retention_(retention),
      time_column_(time_column),
      block_rows_(ChooseBlockRows(types_, retention)) {
  for (const Type type : types_) columns_.push_back({.writer = ColumnWriter(type)});
}

void Table::Append(const Batch& batch, double arrival_time, const TimedRows* timed) {
  if (retention_.rows == 0) return;
  if (retention_.ms) FindExpiries(batch, *timed);
  for (size_t done = 0; done < batch.size;) {
    const Batch part{batch.columns, batch.offset + done,
                     std::min(batch.size - done, block_rows_ - OpenBlock().rows),
                     batch.ordinal + done};
    if (retention_.ms) RecordExpiries(part, done, *timed);
    AppendToBlock(part, arrival_time);
    if (open_->rows == block_rows_) FinishBlock();
    done += part.size;
  }
  if (retention_.ms) std::ranges::for_each(timed->rulings, [&](const auto& each) { Settle(each); });
}

// Snapshots share the old blocks, so these are copied, though their columns are not. One column
// of missing values for each physical type serves them all.
void Table::SetTypes(std::vector<Type> types) {
  if (types == types_) return;
  if (open_ != nullptr) FinishBlock();
  size_t most_rows = 0;
  for (const Entry& entry : finished_) most_rows = std::max(most_rows, entry.block->rows);
  std::map<PhysicalType, std::shared_ptr<Column>> missing;
  for (Entry& entry : finished_) {
    entry.block = std::make_shared<Block>(*entry.block);
    Columns& columns = entry.block->columns;
    columns.resize(types.size());
    for (size_t i = 0; i < types.size(); ++i) {
      const PhysicalType physical = PhysicalTypeOf(types[i]);
      if (columns[i] != nullptr && columns[i]->physical == physical) continue;
      if (!missing.contains(physical)) {
        missing[physical] = std::make_shared<Column>(physical);
        missing[physical]->Resize(most_rows);
        missing[physical]->zone = {};
      }
      columns[i] = missing[physical];
    }
  }
  for (size_t i = 0; i < types.size(); ++i) {
    if (i == columns_.size()) columns_.push_back({.writer = ColumnWriter(types[i])});
    if (i < types_.size() && types[i] != types_[i]) columns_[i] = {ColumnWriter(types[i])};
  }
  types_ = std::move(types);
  block_rows_ = ChooseBlockRows(types_, retention_);
}

Block& Table::OpenBlock() {
  if (open_ != nullptr) return *open_;
  open_ = std::make_shared<Block>();
  for (size_t i = 0; i < types_.size(); ++i) {
    Column& column = *open_->columns.emplace_back(std::make_shared<Column>(types_[i]));
    column.Reserve(block_rows_);
    if (!column.is_string()) {
      column.zone = {};
      continue;
    }
    ColumnState& state = columns_[i];
    if (state.labels == nullptr) {
      state.labels = column.labels;
      state.labels_since = rows_in_;
    }
    column.labels = state.labels;
  }
  if (retention_.ms) open_->expiry = open_->columns[*time_column_];
  return *open_;
}

void Table::FinishBlock() {
  const uint64_t rows_kept = retention_.rows.value_or(finished_.size() * block_rows_);
  uint64_t bytes = BytesWithoutLabels(*open_, time_column_);
  for (size_t i = 0; i < types_.size(); ++i) {
    ColumnState& state = columns_[i];
    if (state.labels == nullptr) continue;
    const bool replace =
        types_[i] == Type::kText ||
        (retention_.bytes && state.labels->MemoryBytes() > *retention_.bytes / 8 / types_.size()) ||
        (retention_.bounded() &&
         state.labels->WorthReplacing(rows_in_ - state.labels_since, rows_kept));
    if (!replace) continue;
    state.labels->Seal();
    bytes += state.labels->MemoryBytes();
    state.labels = nullptr;
  }
  finished_bytes_ += bytes;
  finished_.push_back({std::move(open_), bytes});
}

void Table::AppendToBlock(const Batch& batch, double arrival_time) {
  Block& block = *open_;
  const Mask all = Mask::All(batch.size);
  for (size_t i = 0; i < types_.size(); ++i) {
    Column& column = *block.columns[i];
    const Vector values = batch.column(i);
    columns_[i].writer.Append(values, batch.size, all, column);
    if (!column.is_string()) column.zone.Include(values.FindZone(batch.size));
  }
  block.rows += batch.size;
  rows_in_ += batch.size;
  const auto end_row = static_cast<uint32_t>(block.rows);
  if (block.runs.empty() || block.end_ordinal() != batch.ordinal) block.runs.emplace_back();
  block.runs.back() = {end_row, batch.ordinal + batch.size};
  if (block.arrivals.empty() || block.arrivals.back().time != arrival_time)
    block.arrivals.emplace_back();
  block.arrivals.back() = {end_row, arrival_time};
}

void Table::FindExpiries(const Batch& batch, const TimedRows& timed) {
  agreed_times_.clear();
  if (timed.dated.Count() == batch.size && timed.ahead.Empty()) return;
  double agreed = progress_.time;
  auto ruling = timed.rulings.begin();
  for (size_t row = 0; row < batch.size; ++row) {
    agreed_times_.push_back(agreed == -kInfinity ? kInfinity : agreed);
    if (timed.dated.Has(row) && !timed.ahead.Has(row)) agreed = std::max(agreed, timed.times[row]);
    if (ruling != timed.rulings.end() && ruling->ordinal == batch.ordinal + row)
      agreed = ruling++->time;
  }
}

// A row without a believable time takes the agreed one, which is why its block then needs an expiry
// column of its own. `part` starts at row `first` of the batch.
void Table::RecordExpiries(const Batch& part, size_t first, const TimedRows& timed) {
  Block& block = *open_;
  if (block.expiry == block.columns[*time_column_]) {
    if (agreed_times_.empty()) return;
    block.expiry = std::make_shared<Column>(*block.expiry);
  }
  Column& expiry = *block.expiry;
  for (size_t i = 0, row = first; i < part.size; ++i, ++row) {
    if (!timed.dated.Has(row)) block.undated.push_back(static_cast<uint32_t>(expiry.size()));
    if (timed.ahead.Has(row) &&
        (agreed_times_[row] == kInfinity || IsFarAhead(timed.times[row], agreed_times_[row])))
      strays_.push_back({part.ordinal + i, block.expiry, expiry.size(), agreed_times_[row]});
    expiry.numbers.push_back(timed.dated.Has(row) ? timed.times[row] : agreed_times_[row]);
    expiry.zone.Include(expiry.numbers.back());
  }
}

bool Table::IsFarAhead(double time, double agreed_time) const {
  return time - agreed_time > std::max(kDefaultMaxAheadMs, retention_.ms.value_or(0));
}

void Table::Settle(const TimeRuling& ruling) {
  if (ruling.takes_back()) {
    std::erase_if(strays_, [&](const Stray& stray) { return stray.ordinal <= ruling.ordinal; });
    for (Entry& entry : finished_) {
      const uint64_t bytes = BytesWithoutLabels(*entry.block, time_column_);
      Redate(entry.block, ruling);
      const uint64_t growth = BytesWithoutLabels(*entry.block, time_column_) - bytes;
      entry.bytes += growth;
      finished_bytes_ += growth;
    }
    if (open_ != nullptr) Redate(open_, ruling);
    return;
  }
  const auto end = std::ranges::upper_bound(strays_, ruling.ordinal, {}, &Stray::ordinal);
  for (const Stray& stray : std::span(strays_.begin(), end)) {
    double& expiry = stray.expiry->numbers[stray.row];
    if (!IsFarAhead(expiry, ruling.time)) continue;
    // In a replay, one may come before any row that is believed.
    expiry = stray.agreed_time != kInfinity ? stray.agreed_time
                                            : std::fmin(progress_.first_time, ruling.time);
    if (std::ranges::count(unzoned_, stray.expiry) == 0) unzoned_.push_back(stray.expiry);
  }
  strays_.erase(strays_.begin(), end);
}

// Snapshots may still show those rows by their old times, so the block is copied.
void Table::Redate(std::shared_ptr<Block>& block, const TimeRuling& ruling) {
  const double latest = block->expiry->zone.max;
  if (block->undated.empty() ? !IsFarAhead(latest, ruling.time) : latest <= ruling.time) return;
  block = std::make_shared<Block>(*block);
  const std::shared_ptr<Column> old =
      std::exchange(block->expiry, std::make_shared<Column>(*block->expiry));
  for (Stray& stray : strays_) {
    if (stray.expiry == old) stray.expiry = block->expiry;
  }
  for (uint32_t row = 0, end = block->RowsBefore(ruling.ordinal + 1); row < end; ++row) {
    double& expiry = block->expiry->numbers[row];
    const bool is_wrong = std::ranges::binary_search(block->undated, row)
                              ? expiry > ruling.time && expiry != kInfinity
                              : IsFarAhead(expiry, ruling.time);
    if (is_wrong) expiry = ruling.error_time;
  }
  unzoned_.push_back(block->expiry);
}

// Rows that came before any time at all leave with the first that had one.
void Table::DateUndatedRows(double time) {
  const auto date = [&](const Block& block) {
    if (block.expiry == nullptr || block.expiry->zone.max != kInfinity) return;
    std::ranges::replace(block.expiry->numbers, kInfinity, time);
    unzoned_.push_back(block.expiry);
  };
  for (const Entry& entry : finished_) date(*entry.block);
  if (open_ != nullptr) date(*open_);
}

void Table::Advance(const Progress& progress) {
  if (progress_.time == -kInfinity && progress.time != -kInfinity)
    DateUndatedRows(progress.first_time);
  for (const auto& expiry : std::exchange(unzoned_, {})) {
    expiry->zone = {};
    for (const double time : expiry->numbers) expiry->zone.Include(time);
  }
  progress_ = progress;
  const uint64_t kept = std::min(progress.end_ordinal, retention_.rows.value_or(UINT64_MAX));
  progress_.begin_ordinal = std::max(progress.begin_ordinal, progress.end_ordinal - kept);
  Evict();
}

void Table::Evict() {
  const auto all_gone = [&](const Block& block) {
    return block.end_ordinal() <= progress_.begin_ordinal ||
           (block.expiry != nullptr && block.expiry->zone.max <= Cutoff(progress_.settled_time)) ||
           (block.undated.size() == block.rows &&
            block.arrivals.back().time <= Cutoff(progress_.arrival));
  };
  // A slow feed of long texts takes long to fill a block, which meanwhile holds all that has left.
  const auto is_wasteful = [&](const Block& block) {
    return block.expiry != nullptr && block.expiry->zone.min <= Cutoff(progress_.time) &&
           OpenTextBytes() > kMaxBlockBytes / 4;
  };
  if (open_ != nullptr && (all_gone(*open_) || is_wasteful(*open_))) FinishBlock();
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

uint64_t Table::OpenTextBytes() const {
  uint64_t bytes = 0;
  for (size_t i = 0; i < types_.size(); ++i) {
    if (types_[i] == Type::kText && columns_[i].labels != nullptr)
      bytes += columns_[i].labels->MemoryBytes();
  }
  return bytes;
}

void Table::EvictByArrival(double now) {
  if (!retention_.ms) return;
  const auto has_outstayed = [&](const Block& block) {
    return block.arrivals.back().time + *retention_.ms <= now;
  };
  if (open_ != nullptr && has_outstayed(*open_)) FinishBlock();
  while (!finished_.empty() && has_outstayed(*finished_.front().block)) DropOldestBlock();
}

void Table::DropOldestBlock() {
  finished_bytes_ -= finished_.front().bytes;
  finished_.pop_front();
  if (!finished_.empty() || open_ != nullptr) return;
  for (ColumnState& state : columns_) state.labels = nullptr;
}

double Table::Cutoff(double time) const {
  return retention_.ms && time != -kInfinity ? time - *retention_.ms : kMissing;
}

uint64_t Table::begin_ordinal() const {
  const Block* oldest = finished_.empty() ? open_.get() : finished_.front().block.get();
  return oldest == nullptr ? progress_.end_ordinal
                           : std::max(progress_.begin_ordinal, oldest->first_ordinal());
}

uint64_t Table::end_ordinal() const {
  if (open_ != nullptr) return open_->end_ordinal();
  return finished_.empty() ? progress_.end_ordinal : finished_.back().block->end_ordinal();
}

double Table::NextExpiry() const {
  if (!retention_.ms || finished_.empty()) return kInfinity;
  return finished_.front().block->expiry->zone.max + *retention_.ms;
}

Snapshot Table::TakeSnapshot() const {
  Snapshot snapshot{.begin_ordinal = progress_.begin_ordinal,
                    .end_ordinal = progress_.end_ordinal,
                    .cutoff = Cutoff(std::fmin(progress_.time, progress_.rival_time)),
                    .arrival_cutoff = Cutoff(progress_.arrival)};
  for (const Entry& entry : finished_) snapshot.blocks.push_back(entry.block);
  if (open_ != nullptr) snapshot.blocks.push_back(open_);
  return snapshot;
}

uint64_t Table::MemoryBytes() const {
  uint64_t bytes =
      finished_bytes_ + (open_ != nullptr ? BytesWithoutLabels(*open_, time_column_) : 0);
  for (const ColumnState& state : columns_)
    bytes += state.labels != nullptr ? state.labels->MemoryBytes() : 0;
  return bytes;
}

}  // namespace millrace

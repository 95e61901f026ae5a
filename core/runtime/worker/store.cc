#include "core/runtime/worker/store.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace millrace::runtime {

Store::Store(StreamSpecPtr spec, StreamPosition start, bool has_sequencer)
    : spec_(std::move(spec)),
      position_(std::move(start)),
      table_(spec_->schema().types(), spec_->retention, spec_->time_column) {
  if (spec_->is_keyed() && has_sequencer) keyed_ = std::make_unique<KeyedStore>(spec_);
  Advance();
}

Snapshot Store::TakeSnapshot() const {
  return keyed_ != nullptr ? keyed_->table().TakeSnapshot() : table_.TakeSnapshot();
}

ResultInfo Store::DescribeKept() const {
  const Snapshot kept = table_.TakeSnapshot();
  ResultInfo info{.partial = !spec_->is_keyed() &&
                             (kept.begin_ordinal > 0 || kept.CountRows() < table_.rows_in())};
  BlockReader reader;
  for (const auto& block : kept.blocks) {
    for (size_t offset = 0; offset < block->rows;) {
      const Batch batch = reader.BatchAt(*block, offset, block->rows);
      const Mask rows = kept.LiveRows(*block, batch);
      offset += batch.size;
      if (rows.Empty()) continue;
      const size_t row = batch.offset + rows.First();
      info.start =
          spec_->time_column
              ? block->columns[*spec_->time_column]->numbers[row]
              : std::ranges::upper_bound(block->arrivals, row, {}, &Block::Arrival::end_row)->time;
      return info;
    }
  }
  return info;
}

void Store::Adopt(const StreamPosition& position) {
  if (position.version < position_.version) return;
  position_ = position;
  Advance();
}

void Store::Advance() {
  Table::Progress progress{position_.begin_row, position_.end_row, position_.last_arrival};
  if (spec_->time_column) {
    const AgreedTime& agreed = position_.FindClock(*spec_->time_column)->agreed;
    progress.time = agreed.time;
    progress.rival_time = agreed.Rival();
    progress.settled_time = agreed.Settled();
    progress.first_time = agreed.first_time;
  }
  table_.Advance(progress);
  for (const auto& [id, window] : windows_) Advance(*window);
}

void Store::Advance(Window& window) const {
  window.StandAt(AgreedTimeOf(window), SettledTimeOf(window));
}

void Store::Obey(size_t column, const TimeRuling& ruling) {
  if (spec_->retention.ms && column == spec_->time_column) table_.Settle(ruling);
  for (const auto& [id, window] : windows_) {
    if (ruling.takes_back() && window->plan().time_column == column) window->TakeBack(ruling.time);
  }
}

double Store::AgreedTimeOf(const Window& window) const {
  const std::optional<uint32_t> column = window.plan().time_column;
  return column ? position_.FindClock(*column)->agreed.time : position_.last_arrival;
}

double Store::SettledTimeOf(const Window& window) const {
  const std::optional<uint32_t> column = window.plan().time_column;
  return column ? position_.FindClock(*column)->agreed.Settled() : position_.last_arrival;
}

WindowTime Store::TimeOf(const Window& window, const RunQuery& query) const {
  const double arrival = position_.last_arrival;
  // A feed may have stepped back with the host's clock, or not.
  const auto at = [&](double time, double moved_at, double heard_at) {
    const double lag = moved_at - time;
    return WindowTime{time, heard_at - query.clock_lead, query.now,
                      std::min(std::abs(lag), std::abs(lag - query.clock_lead))};
  };
  const std::optional<uint32_t> column = window.plan().time_column;
  if (!column) return at(arrival, arrival, arrival);
  const AgreedTime& agreed = position_.FindClock(*column)->agreed;
  if (const double ahead = agreed.Presumed(position_.end_row); ahead > agreed.time)
    return at(ahead, arrival, arrival);
  if (const double rival = agreed.Rival(); !IsMissing(rival) && window.IsLate(rival))
    return at(rival, arrival, arrival);
  return at(agreed.time, agreed.moved_at, agreed.heard_at);
}

void Store::Add(Batch batch) {
  const double arrival = position_.last_arrival;
  batch.ordinal = position_.end_row;
  position_.end_row += batch.size;

  timed_.clear();
  Mask future;
  for (auto& [column, agreed] : position_.clocks) {
    timed_.push_back(agreed.Observe(batch.numbers(column), batch.ordinal, arrival,
                                    spec_->Horizon(column, arrival)));
    future |= timed_.back().future;
  }
  future_rows_ += future.Count();
  const auto timed = [&](size_t column) {
    return &timed_[position_.FindClock(column) - position_.clocks.data()];
  };

  table_.Append(batch, arrival, spec_->time_column ? timed(*spec_->time_column) : nullptr);
  const Mask all = Mask::All(batch.size);
  for (const auto& [id, window] : windows_) {
    const std::optional<uint32_t> column = window->plan().time_column;
    column ? window->Add(batch, all, *timed(*column)) : window->Add(batch, all, arrival);
  }
  Advance();
}

// No vote was held during the replay, and all but the last had been over by the checkpoint.
void Store::Resume(const StreamPosition& saved) {
  future_rows_ = 0;
  const auto* clock = spec_->time_column ? saved.FindClock(*spec_->time_column) : nullptr;
  if (clock == nullptr) return;
  const AgreedTime& agreed = clock->agreed;
  if (agreed.trial.leap_row > 0) table_.Settle({agreed.trial.leap_row - 1, agreed.trial.before});
  table_.Settle({agreed.votes > 0 ? agreed.first_vote - 1 : UINT64_MAX, agreed.time});
}

void Store::Revise(StreamSpecPtr spec, std::span<const WindowEntry> entries) {
  spec_ = std::move(spec);
  table_.SetTypes(spec_->schema().types());
  if (keyed_ != nullptr) keyed_->Revise(spec_);
  for (const WindowEntry& entry : entries) {
    const auto made = windows_.find(entry.id);
    if (made == windows_.end() || made->second->GathersLike(*entry.plan)) continue;
    const std::unique_ptr<Window> earlier =
        std::exchange(made->second, std::make_unique<Window>(entry.plan));
    made->second->RebindFrom(*earlier);
  }
}

absl::Status Store::SetWindows(std::span<const WindowEntry> entries, uint32_t worker,
                               uint32_t workers) {
  std::erase_if(windows_, [&](const auto& made) {
    return std::ranges::count(entries, made.first, &WindowEntry::id) == 0;
  });
  absl::Status status;
  for (const WindowEntry& entry : entries) {
    std::unique_ptr<Window>& window = windows_[entry.id];
    if (window != nullptr) continue;
    window = std::make_unique<Window>(entry.plan);
    if (entry.saved_shares == nullptr) {
      Backfill(*window, entry.made_at);
      if (const auto earlier = windows_.find(entry.heir_to); earlier != windows_.end())
        window->Inherit(*earlier->second, entry.inheritance);
      continue;
    }
    Advance(*window);
    for (size_t share = worker; share < entry.saved_shares->size(); share += workers)
      status.Update(window->Restore((*entry.saved_shares)[share]));
  }
  Advance();
  return status;
}

template <typename Visit>
void Store::ForEachKeptBatch(Visit visit) const {
  const Snapshot snapshot = table_.TakeSnapshot();
  BlockReader reader;
  for (const auto& block : snapshot.blocks) {
    size_t offset = 0;
    for (const auto& [end, arrival_time] : block->arrivals) {
      while (offset < end) {
        const Batch batch = reader.BatchAt(*block, offset, end);
        offset += batch.size;
        visit(batch, snapshot.LiveRows(*block, batch), arrival_time);
      }
    }
  }
}

void Store::Backfill(Window& window, double now) {
  const std::optional<uint32_t> column = window.plan().time_column;
  const double agreed = AgreedTimeOf(window);
  Advance(window);
  std::optional<History> first_kept;
  ForEachKeptBatch([&](const Batch& batch, const Mask& rows, double arrival_time) {
    const auto note = [&](size_t row, double time) {
      if (!first_kept) first_kept = {batch.OrdinalAt(row), time};
    };
    if (!column) {
      if (!first_kept) rows.ForEach([&](size_t row) { note(row, arrival_time); });
      return window.Add(batch, rows, arrival_time);
    }
    TimedRows timed = AgreedTime::Classify(batch.numbers(*column), spec_->Horizon(*column, now));
    timed.ahead = timed.dated & Compare(Comparison::kGreater, timed.times, agreed);
    if (!first_kept)
      (rows & (timed.dated ^ timed.ahead)).ForEach([&](size_t row) {
        note(row, timed.times[row]);
      });
    window.Add(batch, rows, timed);
  });
  window.EndBackfill(HistoryOf(
      window, first_kept.value_or(History{position_.end_row, std::max(agreed, -kMaxTime)})));
}

// Rows that left by their number are taken to be no later than the first that stayed. Of those that
// left by their time, more is known.
History Store::HistoryOf(const Window& window, History first_kept) const {
  const Retention& keep = spec_->retention;
  const Snapshot kept = table_.TakeSnapshot();
  first_kept.has_gap = kept.begin_ordinal > 0 || kept.CountRows() < table_.rows_in();
  const bool by_number = keep.bytes || position_.end_row > keep.rows.value_or(UINT64_MAX);
  if (!by_number && !IsMissing(kept.cutoff) && window.plan().time_column == spec_->time_column)
    first_kept.gap_end = std::max(kept.cutoff, position_.expired_before);
  return first_kept;
}

Synced::Times Store::TakeStockOf(size_t column, double now) {
  Synced::Times stock;
  ForEachKeptBatch([&](const Batch& batch, const Mask& rows, double arrival_time) {
    TimedRows timed = AgreedTime::Classify(batch.numbers(column), spec_->Horizon(column, now));
    for (const auto& [counted, agreed] : position_.clocks) {
      timed.future ^= timed.future & Compare(Comparison::kGreater, batch.numbers(counted),
                                             spec_->Horizon(counted, arrival_time));
    }
    future_rows_ += (rows & timed.future).Count();
    const Mask dated = rows & timed.dated;
    stock.rows += dated.Count();
    dated.ForEach([&](size_t row) { stock.newest.push_back(timed.times[row]); });
    if (stock.newest.size() > 4 * TimeTrial::kLeastQuorum) AgreedTime::KeepSeedTimes(stock.newest);
  });
  AgreedTime::KeepSeedTimes(stock.newest);
  return stock;
}

void Store::Shed(double now) {
  table_.EvictByArrival(now);
  const double waited = std::max(0.0, now - position_.last_arrival);
  for (const auto& [id, window] : windows_) {
    // A time that is on trial frees nothing that the clock would not.
    const double limit = std::max(SettledTimeOf(*window) + waited, now);
    window->Shed(std::min(AgreedTimeOf(*window) + waited, limit));
  }
}

uint64_t Store::MemoryBytes() const {
  uint64_t bytes = table_.MemoryBytes() + (keyed_ != nullptr ? keyed_->table().MemoryBytes() : 0);
  for (const auto& [id, window] : windows_) bytes += window->MemoryBytes();
  return bytes;
}

}  // namespace millrace::runtime

#include "core/runtime/worker/store.h"

#include <algorithm>
#include <utility>

namespace millrace::runtime {

Store::Store(StreamSpecPtr spec, StreamPosition start)
    : spec_(std::move(spec)),
      position_(std::move(start)),
      table_(spec_->schema().types(), spec_->retention, spec_->time_column) {
  Advance();
}

void Store::Adopt(const StreamPosition& position) {
  if (position.version < position_.version) return;
  position_ = position;
  Advance();
}

void Store::Advance() {
  Table::Progress progress{position_.begin_row, position_.end_row};
  if (spec_->time_column) {
    const AgreedTime& agreed = position_.FindClock(*spec_->time_column)->agreed;
    progress.time = agreed.time;
    progress.first_time = agreed.first_time;
  }
  table_.Advance(progress);
  for (const auto& [id, window] : windows_) window->AdvanceTo(AgreedTimeOf(*window));
}

double Store::AgreedTimeOf(const Window& window) const {
  const std::optional<uint32_t> column = window.plan().time_column;
  return column ? position_.FindClock(*column)->agreed.time : position_.last_arrival;
}

WindowTime Store::TimeOf(const Window& window, double now) const {
  const std::optional<uint32_t> column = window.plan().time_column;
  if (!column) return {position_.last_arrival, position_.last_arrival, now};
  const AgreedTime& agreed = position_.FindClock(*column)->agreed;
  const double presumed = agreed.Presumed(position_.end_row);
  return {presumed, presumed > agreed.time ? position_.last_arrival : agreed.heard_at, now};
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
  table_.Settle({agreed.votes > 0 ? agreed.first_vote - 1 : UINT64_MAX, agreed.time});
}

void Store::Revise(StreamSpecPtr spec, std::span<const WindowEntry> entries) {
  spec_ = std::move(spec);
  table_.SetTypes(spec_->schema().types());
  for (const WindowEntry& entry : entries) {
    const auto made = windows_.find(entry.id);
    if (made == windows_.end() || made->second->GathersLike(*entry.plan)) continue;
    const std::unique_ptr<Window> earlier =
        std::exchange(made->second, std::make_unique<Window>(entry.plan));
    made->second->Succeed(*earlier);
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
      continue;
    }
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
  window.AdvanceTo(agreed);
  ForEachKeptBatch([&](const Batch& batch, const Mask& rows, double arrival_time) {
    if (!column) return window.Add(batch, rows, arrival_time);
    TimedRows timed = AgreedTime::Classify(batch.numbers(*column), spec_->Horizon(*column, now));
    timed.ahead = timed.dated & Compare(Comparison::kGreater, timed.times, agreed);
    window.Add(batch, rows, timed);
  });
  window.ForgiveLateRows();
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
    if (stock.newest.size() > kBatchRows) AgreedTime::KeepSeedTimes(stock.newest);
  });
  AgreedTime::KeepSeedTimes(stock.newest);
  return stock;
}

void Store::Shed(double now) {
  table_.EvictByArrival(now);
  const double waited = std::max(0.0, now - position_.last_arrival);
  for (const auto& [id, window] : windows_) window->Shed(AgreedTimeOf(*window) + waited);
}

uint64_t Store::MemoryBytes() const {
  uint64_t bytes = table_.MemoryBytes();
  for (const auto& [id, window] : windows_) bytes += window->MemoryBytes();
  return bytes;
}

}  // namespace millrace::runtime

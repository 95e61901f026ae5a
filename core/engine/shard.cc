#include "core/engine/shard.h"

#include <algorithm>
#include <utility>

namespace millrace {

absl::StatusOr<std::unique_ptr<Shard>> Shard::Create(const Json& options, uint32_t worker) {
  if (worker >= kMaxWorkers)
    return LimitExceeded("there are more workers than the limit of ", kMaxWorkers);
  MR_ASSIGN_OR_RETURN(StreamSpec spec, StreamSpec::Parse(options));
  MR_ASSIGN_OR_RETURN(Filter where, Filter::Create(spec.filters, spec.schema()));
  return std::unique_ptr<Shard>(new Shard(std::move(spec), std::move(where), worker));
}

Shard::Shard(StreamSpec spec, Filter where, uint32_t worker)
    : spec_(std::move(spec)),
      where_(std::move(where)),
      tally_(spec_.schema()),
      rows_(spec_.decode, [this](const Batch& batch) { Admit(batch); }),
      decoder_(Decoder::Create(spec_.decode, rows_, tally_)),
      admitted_(spec_.schema().types()),
      admitted_writers_(spec_.schema().size(), ColumnWriter(Type::kText)),
      table_(spec_.schema().types(), spec_.retention, spec_.time_column,
             uint64_t{worker} << kRowNumberBits),
      next_ordinal_(uint64_t{worker} << kRowNumberBits) {
  if (spec_.dedup_last > 0) deduplicator_.emplace(spec_.dedup_columns, spec_.dedup_last);
  if (spec_.time_column) clock_columns_.push_back(*spec_.time_column);
}

absl::Status Shard::Decode(std::span<const Piece> pieces, double now) {
  if (pieces.empty()) return absl::OkStatus();
  now_ = now;
  ++counters_[Counter::kBatches];
  const uint64_t first_position = table_.end_position();
  for (const Piece& piece : pieces) {
    tally_.Enter(piece, now);
    if (piece.kind == Piece::Kind::kRecords || piece.kind == Piece::Kind::kDictionary) {
      decoder_->Decode(piece);
    } else if (piece.kind == Piece::Kind::kSkipped) {
      tally_.SkippedLine();
    } else {
      tally_.BadLine(piece.text, piece.note);
    }
  }
  rows_.Flush();
  if (table_.end_position() > first_position) {
    last_arrival_ = now;
    if (spec_.retention.rows.value_or(0) > 0 || spec_.retention.bytes)
      arrivals_.push_back({now, table_.end_position()});
  }
  return where_.fault();
}

void Shard::Admit(const Batch& batch) {
  Mask rows = where_.Apply(batch, Mask::All(batch.size));
  const size_t passed = rows.Count();
  if (deduplicator_) deduplicator_->Apply(batch, rows);
  const size_t admitted = rows.Count();
  counters_[Counter::kFiltered] += batch.size - passed;
  counters_[Counter::kDuplicates] += passed - admitted;
  if (admitted == batch.size) return Store(batch);
  if (admitted == 0) return;

  for (size_t i = 0; i < admitted_.columns.size(); ++i) {
    Column& column = *admitted_.columns[i];
    column.Resize(0);
    if (column.is_string()) column.labels->Clear();
    admitted_writers_[i].Append(batch.column(i), batch.size, rows, column);
  }
  Store({.columns = &admitted_.columns, .size = admitted});
}

void Shard::Store(Batch batch) {
  batch.position = table_.end_position();
  batch.ordinal = next_ordinal_;
  next_ordinal_ += batch.size;
  counters_[Counter::kFuture] += FutureRows(batch).Count();
  table_.Append(batch, now_, HorizonOf(spec_.time_column));
  for (const auto& [id, window] : windows_) {
    window->Add(batch, Mask::All(batch.size), now_,
                HorizonOf(window->spec().aggregation.time_column));
  }
  if (observer_) observer_(batch);
}

Mask Shard::FutureRows(const Batch& batch) const {
  Mask future;
  for (const size_t column : clock_columns_)
    future |= Compare(Comparison::kGreater, batch.numbers(column), HorizonOf(column));
  return future;
}

absl::Status Shard::AddWindow(uint32_t id, const Json& options, double now) {
  MR_ASSIGN_OR_RETURN(std::unique_ptr<Window> window,
                      Window::Create(options, spec_.schema(), spec_.time_column));
  now_ = now;
  Backfill(*window);
  windows_[id] = std::move(window);
  return absl::OkStatus();
}

void Shard::Backfill(Window& window) {
  const std::optional<size_t> time_column = window.spec().aggregation.time_column;
  const bool new_clock = time_column && std::ranges::count(clock_columns_, *time_column) == 0;
  const double horizon = HorizonOf(time_column);
  const Snapshot snapshot = table_.TakeSnapshot();
  for (const auto& block : snapshot.blocks) {
    size_t begin = 0;
    for (const auto& [end, arrival_time] : block->arrivals) {
      for (size_t offset = begin; offset < end; offset += kBatchRows) {
        const Batch batch = snapshot.BatchAt(*block, offset, end);
        const Mask rows = snapshot.LiveRows(*block, batch);
        window.Add(batch, rows, arrival_time, horizon);
        if (!new_clock) continue;
        const Mask future =
            rows & Compare(Comparison::kGreater, batch.numbers(*time_column), horizon);
        counters_[Counter::kFuture] += (future ^ (future & FutureRows(batch))).Count();
      }
      begin = end;
    }
  }
  if (new_clock) clock_columns_.push_back(*time_column);

  // The newest row may be one that was not kept.
  if (!time_column) {
    window.AdvanceTime(last_arrival_, last_arrival_);
  } else if (time_column == spec_.time_column && last_arrival_ != -kInfinity) {
    window.AdvanceTime(table_.newest_time(), last_arrival_);
  }
}

Window* Shard::FindWindow(uint32_t id) {
  const auto found = windows_.find(id);
  return found == windows_.end() ? nullptr : found->second.get();
}

Report Shard::TakeReport() {
  const std::deque<Sample> samples = tally_.TakeSamples();
  Report report{.counters = counters_,
                .bad_values = tally_.bad_values(),
                .begin_position = table_.begin_position(),
                .table_bytes = table_.MemoryBytes(),
                .newest_time = table_.newest_time(),
                .arrivals = std::exchange(arrivals_, {}),
                .samples = {samples.begin(), samples.end()}};
  using enum Counter;
  Counters& counters = report.counters;
  counters[kRows] = table_.TakeSnapshot().CountRows();
  counters[kRowsIn] = table_.end_position();
  counters[kEvicted] = counters[kRowsIn] - counters[kRows];
  counters[kUnmatched] = tally_.unmatched();
  counters[kSkippedLines] = tally_.skipped_lines();
  counters[kBadLines] = tally_.bad_lines();
  counters[kMemoryBytes] = MemoryBytes();
  return report;
}

void Shard::Apply(const Directive& directive) {
  table_.EvictBefore(directive.evict_before);
  table_.AdvanceTime(directive.newest_time);
  others_bytes_ = directive.others_bytes;
}

uint64_t Shard::MemoryBytes() const {
  uint64_t bytes = table_.MemoryBytes() + (deduplicator_ ? deduplicator_->MemoryBytes() : 0);
  for (const auto& [id, window] : windows_) bytes += window->MemoryBytes();
  return bytes;
}

}  // namespace millrace

#include "core/runtime/shard.h"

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
      rejects_(spec_.schema()),
      rows_(spec_.decode, [this](const Batch& batch) { Admit(batch); }),
      decoder_(Decoder::Create(spec_.decode, rows_, rejects_)),
      admitted_(spec_.schema().types()),
      admitted_writers_(spec_.schema().size(), ColumnWriter(Type::kText)),
      store_(spec_, worker) {
  if (spec_.dedup_last > 0) deduplicator_.emplace(spec_.dedup_columns, spec_.dedup_last);
}

absl::Status Shard::Decode(std::span<const Morsel> morsels, double now) {
  if (morsels.empty()) return absl::OkStatus();
  now_ = now;
  ++counters_[Counter::kBatches];
  const uint64_t first_position = store_.table().end_position();
  for (const Morsel& morsel : morsels) DecodeMorsel(morsel, now, *decoder_, rejects_);
  rows_.Flush();
  const bool evicts_by_age = spec_.retention.rows.value_or(0) > 0 || spec_.retention.bytes;
  if (evicts_by_age && store_.table().end_position() > first_position)
    arrivals_.push_back({now, store_.table().end_position()});
  return where_.fault();
}

void Shard::Admit(const Batch& batch) {
  Mask rows = where_.Apply(batch, Mask::All(batch.size));
  const size_t passed = rows.Count();
  if (deduplicator_) deduplicator_->Apply(batch, rows);
  const size_t admitted = rows.Count();
  counters_[Counter::kFiltered] += batch.size - passed;
  counters_[Counter::kDuplicates] += passed - admitted;
  if (admitted == batch.size) return Keep(batch);
  if (admitted == 0) return;

  for (size_t i = 0; i < admitted_.columns.size(); ++i) {
    Column& column = *admitted_.columns[i];
    column.Resize(0);
    if (column.is_string()) column.labels->Clear();
    admitted_writers_[i].Append(batch.column(i), batch.size, rows, column);
  }
  Keep({.columns = &admitted_.columns, .size = admitted});
}

void Shard::Keep(const Batch& batch) {
  const Batch placed = store_.Add(batch, now_);
  if (observer_) observer_(placed);
}

Report Shard::TakeReport() {
  Report report{{.counters = counters_},
                store_.table().begin_position(),
                store_.table().MemoryBytes(),
                store_.table().newest_time(),
                std::exchange(arrivals_, {})};
  report.CountFaults(rejects_);
  report.CountRows(store_);
  report.counters[Counter::kMemoryBytes] = MemoryBytes();
  return report;
}

void Shard::Apply(const Directive& directive) {
  store_.table().EvictBefore(directive.evict_before);
  store_.table().AdvanceTime(directive.newest_time);
}

uint64_t Shard::MemoryBytes() const {
  return store_.MemoryBytes() + (deduplicator_ ? deduplicator_->MemoryBytes() : 0);
}

}  // namespace millrace

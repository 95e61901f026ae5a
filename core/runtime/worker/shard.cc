#include "core/runtime/worker/shard.h"

#include <algorithm>
#include <utility>

#include "core/vector/column_writer.h"

namespace millrace::runtime {
namespace {

using enum Counter;

// It shares the batch's dictionaries.
RecordBatch CopyRows(const Batch& batch, const Mask& rows) {
  RecordBatch copy;
  for (size_t i = 0; i < batch.columns->size(); ++i) {
    // A column of strings would make a dictionary of its own first.
    Column& column = *copy.columns.emplace_back(std::make_shared<Column>(PhysicalType::kFloat64));
    column.physical = (*batch.columns)[i]->physical;
    AppendSharingLabels(batch.column(i), batch.size, rows, column);
  }
  return copy;
}

Batch WholeOf(const RecordBatch& part) { return {.columns = &part.columns, .size = part.rows()}; }

}  // namespace

Shard::Shard(Id stream, Open open, WorkerContext& context)
    : stream_(stream),
      open_(std::move(open)),
      context_(context),
      decoder_(spec(),
               [this](const Batch& batch, const Mask& passed) { TakeBatch(batch, passed); }),
      store_(spec(), open_.settings.start),
      unseen_columns_(open_.settings.expected_columns) {
  const StreamSettings& settings = open_.settings;
  const Outbox& outbox = context.outbox;
  if (settings.ignores_unmatched) decoder_.rejects().IgnoreUnmatched();
  if (settings.standing_query != nullptr)
    standing_query_ = std::make_unique<QueryExecutor>(settings.standing_query);
  if (settings.NeedsSequencer(spec()) && open_.sequencer == outbox.from)
    sequencer_.emplace(stream, open_, context.budget, context.outbox);
  for (const StreamPosition::Clock& clock : settings.start.clocks)
    clock_columns_.push_back(clock.column);
  store_.SetWindows(open_.windows, outbox.from, outbox.workers).IgnoreError();
}

void Shard::CountStaged(Staged& of_engine, Staged& of_connections) const {
  for (const auto& [ticket, pending] : staged_) {
    Staged& count = pending.number ? of_engine : of_connections;
    ++count.morsels;
    count.bytes += pending.bytes;
  }
}

void Shard::DecodeNext() {
  const Work work = std::move(inbox_.front());
  inbox_.pop_front();
  next_ordinal_ = std::max(next_ordinal_, work.least_ordinal);
  Take({.call = work.call, .number = work.number, .arrival_time = work.arrival_time},
       work.payload.morsels, work.payload.rows);
}

std::vector<std::string> Shard::Decode(std::span<const Morsel> morsels, double now,
                                       const std::shared_ptr<Admissions>& admissions) {
  if (morsels.empty()) return {};
  ++admissions->waiting;
  return Take({.admissions = admissions, .arrival_time = now}, morsels, std::nullopt);
}

std::vector<std::string> Shard::Take(Pending pending, std::span<const Morsel> morsels,
                                     const std::optional<RecordBatch>& rows) {
  for (const Morsel& morsel : morsels)
    pending.input_bytes += morsel.kind == Morsel::Kind::kDictionary ? 0 : morsel.text.size();
  const bool sequenced = open_.settings.NeedsSequencer(spec());
  has_turn_ = !sequenced || (sequencer_ && sequencer_->Begin(pending.number));
  decoding_ = &pending;

  if (has_turn_ && !morsels.empty()) {
    context_.budget.Hear(context_.outbox.from, context_.held_bytes());
    pending.status = context_.budget.Admit();
  }
  std::vector<std::string> unmatched;
  if (rows && !has_turn_) {
    Stage(pending, *rows);
  } else if (rows) {
    rows->ForEachBatch([&](const Batch& batch) { TakeBatch(batch, Mask::All(batch.size)); });
  } else if (!pending.status.ok()) {
    decoder_.DecodeDictionaries(morsels);
    pending.metrics.counters[kDroppedBytes] = pending.input_bytes;
  } else if (!morsels.empty()) {
    const uint64_t unfamiliar = decoder_.decoder().unfamiliar_records();
    decoder_.Decode(morsels);
    decoder_.Flush();
    unmatched = decoder_.rejects().TakeUnmatched();
    pending.metrics = decoder_.TakeMetrics();
    pending.status = decoder_.TakeFault();
    pending.had_new_layouts = decoder_.decoder().unfamiliar_records() > unfamiliar;
  }

  if (has_turn_) {
    // Even a morsel with no rows has taken its turn, which the report must show.
    if (Submit nothing; sequenced)
      store_.Adopt(sequencer_->Place(open_.sequencer, nothing).position);
    Conclude(pending);
    if (sequenced) sequencer_->End();
    return unmatched;
  }
  SendSubmit(++last_ticket_, pending, context_.staged_bytes());
  staged_.emplace(last_ticket_, std::move(pending));
  return unmatched;
}

void Shard::Stage(Pending& pending, RecordBatch rows) {
  for (const auto& column : rows.columns) pending.bytes += column->MemoryBytes();
  pending.parts.push_back(std::move(rows));
}

void Shard::TakeBatch(const Batch& batch, const Mask& passed) {
  if (!open_.settings.NeedsSequencer(spec())) return Keep(batch, passed);
  if (!has_turn_) {
    decoder_.rows().ShareDictionaries();
    return Stage(*decoding_, CopyRows(batch, passed));
  }
  const bool whole = passed.Count() == batch.size;
  const RecordBatch some = whole ? RecordBatch() : CopyRows(batch, passed);
  const Batch rows = whole ? batch : WholeOf(some);
  Submit submit{.arrival_time = decoding_->arrival_time};
  submit.parts.push_back(Summarize(rows));
  const Admit admit = sequencer_->Place(open_.sequencer, submit);
  store_.Adopt(admit.position);
  Commit(rows, admit, 0);
}

Submit::Part Shard::Summarize(const Batch& batch) const {
  Submit::Part part{static_cast<uint32_t>(batch.size)};
  for (const size_t column : clock_columns_) {
    const std::span<const double> times = batch.numbers(column);
    part.times.insert(part.times.end(), times.begin(), times.end());
  }
  if (spec().dedup_last > 0 && !open_.settings.is_deduplicated)
    part.keys = EncodeDedupKeys(batch, spec().dedup_columns);
  return part;
}

void Shard::SendSubmit(uint64_t ticket, const Pending& pending, uint64_t earlier_bytes) {
  Submit submit{ticket, pending.number, pending.arrival_time, context_.held_bytes() + earlier_bytes,
                std::max(pending.bytes, pending.input_bytes > 0 ? uint64_t{1} : 0)};
  for (const RecordBatch& part : pending.parts)
    part.ForEachBatch([&](const Batch& batch) { submit.parts.push_back(Summarize(batch)); });
  context_.outbox.Send(open_.sequencer, stream_, std::move(submit));
}

void Shard::Receive(Admit admit) {
  auto node = staged_.extract(admit.ticket);
  Pending& pending = node.mapped();
  store_.Adopt(admit.position);
  if (admit.refusal.ok()) {
    size_t index = 0;
    for (const RecordBatch& part : pending.parts)
      part.ForEachBatch([&](const Batch& batch) { Commit(batch, admit, index++); });
  } else {
    pending.metrics = {};
    pending.metrics.counters[kDroppedBytes] = pending.input_bytes;
    pending.status = std::move(admit.refusal);
  }
  Conclude(pending);
}

void Shard::Commit(const Batch& batch, const Admit& admit, size_t part) {
  const size_t duplicates = admit.duplicates.empty() ? 0 : admit.duplicates[part].Count();
  metrics_.counters[kDuplicates] += duplicates;
  if (duplicates == 0) return Keep(batch, Mask::All(batch.size));
  if (duplicates == batch.size) return;
  const RecordBatch rest = CopyRows(batch, Mask::All(batch.size) ^ admit.duplicates[part]);
  Keep(WholeOf(rest), Mask::All(rest.rows()));
}

// With a sequencer, `rows` are all of the batch.
void Shard::Keep(Batch batch, const Mask& rows) {
  metrics_.counters[kRowsIn] += rows.Count();
  std::erase_if(unseen_columns_, [&](size_t column) {
    return !(rows & batch.column(column).Present(batch.size)).Empty();
  });
  if (open_.settings.NeedsSequencer(spec())) {
    batch.ordinal = store_.position().end_row;
    store_.Add(batch);
  } else {
    batch.ordinal = std::exchange(next_ordinal_, next_ordinal_ + batch.size);
  }
  if (standing_query_ != nullptr) standing_query_->Add(batch, rows);
}

void Shard::Conclude(Pending& pending) {
  changed_ = true;
  for (Sample& sample : pending.metrics.samples) sample.order = store_.position().version;
  metrics_.Add(pending.metrics);
  if (pending.admissions != nullptr) {
    --pending.admissions->waiting;
    pending.admissions->refusal.Update(pending.status);
    // The engine holds all workers together to `keepBytes`, and so must hear of growth.
    const std::optional<uint64_t> keep = spec().retention.bytes;
    if (keep && store_.table().MemoryBytes() > reported_table_bytes_ + (*keep / 16))
      context_.outbox.Send(kEngine, stream_, Reply{.report = TakeReport(/*full=*/false)});
    return;
  }
  Reply reply{.call = pending.call,
              .status = pending.status,
              .report = TakeReport(/*full=*/false),
              .had_new_layouts = pending.had_new_layouts};
  if (open_.settings.answers_each_morsel) {
    absl::StatusOr<Result> result = standing_query_->Finish();
    reply.status.Update(result.status());
    if (result.ok()) reply.rows = std::move(result->frame);
  }
  context_.outbox.Send(kEngine, stream_, std::move(reply));
}

void Shard::Receive(const Progress& progress) {
  changed_ |= progress.position.end_row != store_.position().end_row;
  if (progress.ruling) store_.Settle(*progress.ruling);
  store_.Adopt(progress.position);
}

void Shard::Receive(const Sync& sync) {
  store_.Adopt(sync.position);
  clock_columns_ = sync.columns;
  Synced synced{sync.serial, store_.position()};
  for (const size_t column : sync.columns) {
    const bool is_new = store_.position().FindClock(column) == nullptr;
    synced.times.push_back(is_new ? store_.TakeStockOf(column, sync.now) : Synced::Times());
  }
  context_.outbox.Send(open_.sequencer, stream_, std::move(synced));
  uint64_t earlier_bytes = 0;
  for (const auto& [ticket, pending] : staged_)
    SendSubmit(ticket, pending, std::exchange(earlier_bytes, earlier_bytes + pending.bytes));
}

void Shard::SetHostCounters(const Counters& counters) {
  changed_ |= counters.values != host_counters_.values;
  host_counters_ = counters;
}

Report Shard::TakeReport(bool full) {
  const Table& table = store_.table();
  Report report{{metrics_.counters, metrics_.bad_values, std::exchange(metrics_.samples, {})},
                store_.position(),
                table.begin_ordinal(),
                table.end_ordinal(),
                reported_table_bytes_ = table.MemoryBytes(),
                table.NextExpiry(),
                unseen_columns_,
                full};
  Counters& counters = report.metrics.counters;
  if (full) {
    changed_ = false;
    evicted_ = counters[kRowsIn] - table.TakeSnapshot().CountRows();
    for (const auto& [id, window] : store_.windows())
      report.revisions.push_back({id, window->revision()});
  }
  counters[kEvicted] = evicted_;
  counters[kRows] = counters[kRowsIn] - evicted_;
  counters[kFuture] = store_.future_rows();
  counters[kMemoryBytes] = MemoryBytes();
  counters += host_counters_;
  return report;
}

uint64_t Shard::MemoryBytes() const {
  return store_.MemoryBytes() + (sequencer_ ? sequencer_->MemoryBytes() : 0);
}

}  // namespace millrace::runtime

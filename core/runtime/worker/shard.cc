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
  copy.rows_without_columns = rows.Count();
  for (size_t i = 0; i < batch.columns->size(); ++i) {
    // A column of strings would make a dictionary of its own first.
    Column& column = *copy.columns.emplace_back(std::make_shared<Column>(PhysicalType::kFloat64));
    column.physical = (*batch.columns)[i]->physical;
    AppendSharingLabels(batch.column(i), batch.size, rows, column);
  }
  return copy;
}

uint64_t BytesOfRecords(std::span<const Morsel> morsels) {
  uint64_t bytes = 0;
  for (const Morsel& morsel : morsels)
    bytes += morsel.kind == Morsel::Kind::kDictionary ? 0 : morsel.text.size();
  return bytes;
}

Batch WholeOf(const RecordBatch& part) { return {.columns = &part.columns, .size = part.rows()}; }

}  // namespace

Shard::Shard(Id stream, Open open, WorkerContext& context, std::unique_ptr<QueryExecutor> waiting)
    : stream_(stream),
      open_(std::move(open)),
      context_(context),
      store_(spec(), open_.settings.start, open_.sequencer == context.outbox.from),
      standing_query_(std::move(waiting)) {
  const StreamSettings& settings = open_.settings;
  const Outbox& outbox = context.outbox;
  MakeDecoder();
  if (settings.standing_query != nullptr && standing_query_ == nullptr)
    standing_query_ = std::make_unique<QueryExecutor>(settings.standing_query);
  if (is_sequenced() && open_.sequencer == outbox.from)
    sequencer_.emplace(stream, open_, context.budget, context.outbox, *context.observer);
  for (const StreamPosition::Clock& clock : settings.start.clocks)
    clock_columns_.push_back(clock.column);
  store_.SetWindows(open_.windows, outbox.from, outbox.workers).IgnoreError();
}

std::unique_ptr<QueryExecutor> Shard::TakeStandingQuery() {
  standing_query_->EndRows();
  return std::move(standing_query_);
}

void Shard::MakeDecoder() {
  if (open_.settings.is_decoded) return;
  decoder_.emplace(spec(), open_.settings.decoding,
                   [this](const Batch& batch, const Mask& passed) { TakeBatch(batch, passed); });
}

void Shard::CountStaged(Staged& of_engine, Staged& of_connections) const {
  for (const auto& [ticket, pending] : staged_) {
    Staged& count = pending.number ? of_engine : of_connections;
    ++count.morsels;
    count.bytes += pending.bytes;
  }
}

void Shard::Receive(Work work) {
  inbox_.push_back({.call = work.call,
                    .number = work.number,
                    .arrival_time = work.arrival_time,
                    .least_ordinal = work.least_ordinal,
                    .input_bytes = BytesOfRecords(work.payload.morsels),
                    .payload = std::move(work.payload),
                    .revision = work.revision});
}

void Shard::Decode(std::vector<Morsel> morsels, double now,
                   const std::shared_ptr<Admissions>& admissions) {
  if (morsels.empty()) return;
  ++admissions->waiting;
  of_connections_.push_back({.admissions = admissions,
                             .arrival_time = now,
                             .input_bytes = BytesOfRecords(morsels),
                             .payload = {std::move(morsels)}});
  if (of_connections_.size() == 1) DecodeReleased();
  if (!of_connections_.empty()) of_connections_.back().payload.CopyBytes();
}

bool Shard::IsFull(bool with_staged) const {
  context_.budget.Hear(context_.outbox.from, context_.holdings(with_staged));
  return context_.budget.IsFull(stream_);
}

// By the sequencer. A connection's morsels are judged before they are decoded, and a host that
// decodes judges its own.
bool Shard::MayBeRefused(const Pending& pending) const {
  return is_sequenced() && pending.admissions == nullptr && pending.input_bytes > 0;
}

void Shard::DecodeFirst(std::deque<Pending>& queue) {
  Pending& pending = queue.front();
  next_ordinal_ = std::max(next_ordinal_, pending.least_ordinal);
  const bool is_in_doubt = sequencer_ && MayBeRefused(pending) && IsFull(/*with_staged=*/false);
  // Rows that go back with their morsel's receipt must all be of one revision.
  has_turn_ = !open_.settings.answers_each_morsel && !is_in_doubt &&
              (!is_sequenced() || (sequencer_ && sequencer_->Begin(pending.number)));
  decoding_ = &pending;

  if (std::optional<RecordBatch> rows = std::exchange(pending.payload.rows, std::nullopt)) {
    Stage(pending, *std::move(rows));
    Conform(pending);
  }
  if (has_turn_) TakeStaged(pending);
  if (std::optional<Survey> survey = DecodeMorsels(pending))
    return AwaitRevision(pending, *std::move(survey));

  Pending decoded = std::move(pending);
  queue.pop_front();
  decoded.payload = {};
  if (is_sequenced() && !has_turn_) {
    SendSubmit(++last_ticket_, decoded, context_.holdings(/*with_staged=*/true));
    staged_.emplace(last_ticket_, std::move(decoded));
    return;
  }
  has_turn_ = true;
  TakeStaged(decoded);
  // Even a morsel with no rows has taken its turn, which the report must show.
  if (Submit nothing; is_sequenced())
    store_.Adopt(sequencer_->Place(open_.sequencer, nothing).position);
  Conclude(decoded);
  if (is_sequenced()) sequencer_->End();
}

std::optional<Survey> Shard::DecodeMorsels(Pending& pending) {
  std::vector<Morsel>& morsels = pending.payload.morsels;
  if (morsels.empty()) return std::nullopt;
  const bool is_refused = !pending.status.ok();
  if (!has_rows_ && !open_.settings.answers_each_morsel && pending.next_morsel == 0 &&
      !pending.attempt.is_surveyed)
    decoder_->SplitOffSample(morsels);
  std::optional<Survey> survey;
  for (; pending.next_morsel < morsels.size(); ++pending.next_morsel, pending.attempt = {}) {
    Morsel& morsel = morsels[pending.next_morsel];
    morsel.NoteArrival(pending.arrival_time);
    if (morsel.dictionaries == nullptr)
      morsel.dictionaries = pending.admissions ? &pending.admissions->dictionaries : &dictionaries_;
    // Later frames will still need the labels of input that is refused.
    if (is_refused && morsel.kind != Morsel::Kind::kDictionary) {
      pending.metrics.counters[kDroppedBytes] += morsel.text.size();
    } else if (survey = decoder_->Decode(morsel, pending.attempt); survey) {
      break;
    }
  }
  decoder_->Flush();
  pending.revision = spec()->revision.number;
  for (std::string& record : decoder_->TakeUnmatched()) {
    if (pending.admissions && pending.admissions->unmatched.size() < kMaxSamples)
      pending.admissions->unmatched.push_back(std::move(record));
  }
  const StreamMetrics metrics = decoder_->TakeMetrics();
  has_rows_ |= metrics.coverage.records > 0;
  pending.metrics.Add(metrics);
  pending.metrics.counters[kBatches] = !is_refused;
  pending.status.Update(decoder_->TakeFault());
  return survey;
}

void Shard::AwaitRevision(Pending& pending, Survey survey) {
  if (has_turn_ && is_sequenced()) sequencer_->Suspend();
  // What is still in hand can be decoded again, rather than lose values whose type changes.
  const auto is_dictionary = [](const Morsel& each) {
    return each.kind == Morsel::Kind::kDictionary;
  };
  if (open_.settings.answers_each_morsel && pending.attempt.rows_done > 0 &&
      pending.next_morsel == 0 && std::ranges::none_of(pending.payload.morsels, is_dictionary)) {
    pending.parts.clear();
    pending.metrics = {};
    pending.attempt.rows_done = 0;
  }
  pending.survey_ticket = ++last_ticket_;
  context_.outbox.Send(kEngine, stream_, Novelty{last_ticket_, pending.number, std::move(survey)});
}

void Shard::Receive(const Revise& revise) {
  if (revise.spec->revision.number > spec()->revision.number) {
    open_.spec = revise.spec;
    MakeDecoder();
    store_.Revise(revise.spec, revise.windows);
    changed_ = true;
    for (auto& [ticket, pending] : staged_) Conform(pending);
    for (Pending& pending : inbox_) Conform(pending);
    for (Pending& pending : of_connections_) Conform(pending);
  }
  if (revise.standing_query != nullptr) {
    open_.settings.standing_query = revise.standing_query;
    standing_query_ = std::make_unique<QueryExecutor>(revise.standing_query);
    has_restarted_ |= has_rows_ || !standing_query_->has_one_source();
    if (!standing_query_->has_one_source()) {
      standing_query_->Fail(
          BadInput("a column changed its type while it was being joined; declare its type"));
    }
  }
  for (const auto& [worker, ticket, refusal] : revise.answers) {
    for (std::deque<Pending>* queue : {&inbox_, &of_connections_}) {
      if (worker != context_.outbox.from || queue->empty() ||
          queue->front().survey_ticket != ticket)
        continue;
      queue->front().survey_ticket = 0;
      queue->front().status.Update(refusal);
    }
  }
}

bool Shard::DecodeReleased() {
  if (of_connections_.empty() || of_connections_.front().must_wait()) return false;
  const bool is_full = of_connections_.front().input_bytes > 0 && IsFull(/*with_staged=*/true);
  const auto refused = std::ranges::find_if(
      of_connections_, [](const Pending& each) { return !each.admissions->waits_for_room; });
  const bool was_held_up = std::exchange(is_held_up_, is_full && refused == of_connections_.end());
  if (is_held_up_ && !was_held_up)
    context_.outbox.Send(kEngine, stream_, Reply{.status = context_.budget.Refusal()});
  if (is_held_up_) return false;
  if (is_full) {
    std::rotate(of_connections_.begin(), refused, refused + 1);
    of_connections_.front().status.Update(context_.budget.Refusal());
  }
  DecodeFirst(of_connections_);
  return true;
}

void Shard::AskForRoom(double now) {
  for (Pending& pending : of_connections_) pending.arrival_time = now;
  context_.outbox.Send(open_.sequencer, stream_,
                       Request{.operation = {.what = Shed{now, Shed::Cause::kConnection}}});
}

uint64_t Shard::WaitingBytesOfConnections() const {
  uint64_t bytes = 0;
  for (const Pending& pending : of_connections_) bytes += pending.input_bytes;
  return bytes;
}

void Shard::Receive(const Shed& shed) {
  const uint64_t before = MemoryBytes();
  store_.Shed(shed.now);
  changed_ |= MemoryBytes() != before;
}

// A host's rows can overtake the revision that they are of.
void Shard::Conform(Pending& pending) const {
  if (pending.revision >= spec()->revision.number || pending.payload.rows) return;
  pending.revision = spec()->revision.number;
  for (RecordBatch& part : pending.parts) part.Conform(spec()->schema().types());
}

void Shard::TakeStaged(Pending& pending) {
  decoding_ = &pending;
  for (const RecordBatch& part : std::exchange(pending.parts, {}))
    part.ForEachBatch([&](const Batch& batch) { TakeBatch(batch, Mask::All(batch.size)); });
}

void Shard::Stage(Pending& pending, RecordBatch rows) {
  for (const auto& column : rows.columns) pending.bytes += column->MemoryBytes();
  pending.parts.push_back(std::move(rows));
}

void Shard::TakeBatch(const Batch& batch, const Mask& passed) {
  if (!has_turn_) {
    decoder_->rows().ShareDictionaries();
    return Stage(*decoding_, CopyRows(batch, passed));
  }
  if (!is_sequenced()) return Keep(batch, passed);
  const bool whole = passed.Count() == batch.size;
  const RecordBatch some = whole ? RecordBatch() : CopyRows(batch, passed);
  Place(whole ? batch : WholeOf(some), decoding_->arrival_time);
}

void Shard::Insert(const RecordBatch& rows, double arrival) {
  changed_ = true;
  sequencer_->Begin(std::nullopt);
  rows.ForEachBatch([&](const Batch& batch) { Place(batch, arrival); });
}

void Shard::Place(const Batch& rows, double arrival) {
  Submit submit{.arrival_time = arrival};
  submit.parts.push_back(Summarize(rows));
  const Admit admit = sequencer_->Place(open_.sequencer, submit);
  store_.Adopt(admit.position);
  Commit(rows, admit, 0);
  sequencer_->Show(rows, admit, 0);
}

Submit::Part Shard::Summarize(const Batch& batch) const {
  Submit::Part part{static_cast<uint32_t>(batch.size)};
  for (const size_t column : clock_columns_) {
    const std::span<const double> times = batch.numbers(column);
    part.times.insert(part.times.end(), times.begin(), times.end());
  }
  if (spec()->dedup_last > 0 && !open_.settings.is_decoded)
    part.keys = EncodeDedupKeys(batch, spec()->dedup_columns);
  return part;
}

void Shard::SendSubmit(uint64_t ticket, const Pending& pending, Holdings held) {
  Submit submit{ticket,          pending.number, pending.arrival_time,
                std::move(held), pending.bytes,  MayBeRefused(pending)};
  for (const RecordBatch& part : pending.parts)
    part.ForEachBatch([&](const Batch& batch) { submit.parts.push_back(Summarize(batch)); });
  const size_t width = pending.parts.empty() ? 0 : pending.parts.front().columns.size();
  submit.shipped =
      ShippedRows::Copy(spec()->is_keyed() ? FirstColumns(width) : shipped_columns_, pending.parts);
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
  if (is_sequenced()) {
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
    const std::optional<uint64_t> keep = spec()->retention.bytes;
    if (keep && store_.table().MemoryBytes() > reported_table_bytes_ + (*keep / 16))
      context_.outbox.Send(kEngine, stream_, Reply{.report = TakeReport(/*full=*/false)});
    return;
  }
  Reply reply{.call = pending.call, .status = pending.status, .report = TakeReport(/*full=*/false)};
  if (open_.settings.answers_each_morsel) {
    absl::StatusOr<Result> result = standing_query_->TakeRows();
    reply.status.Update(result.status());
    if (result.ok()) reply.rows = std::move(result->frame);
    reply.plan = open_.settings.standing_query;
  }
  context_.outbox.Send(kEngine, stream_, std::move(reply));
}

void Shard::Receive(const Progress& progress) {
  changed_ |= progress.position.end_row != store_.position().end_row;
  for (const auto& [column, ruling] : progress.rulings) store_.Obey(column, ruling);
  store_.Adopt(progress.position);
}

void Shard::Receive(const Sync& sync) {
  store_.Adopt(sync.position);
  clock_columns_ = sync.columns;
  shipped_columns_ = sync.shipped;
  Synced synced{sync.serial, store_.position()};
  if (sync.wants_kept)
    synced.kept = ShipKeptRows(store_.table().TakeSnapshot(), sync.shipped, /*copies=*/!sequencer_);
  for (const size_t column : sync.columns) {
    const bool is_new = store_.position().FindClock(column) == nullptr;
    synced.times.push_back(is_new ? store_.TakeStockOf(column, sync.now) : Synced::Times());
  }
  context_.outbox.Send(open_.sequencer, stream_, std::move(synced));
  Holdings held = context_.holdings(/*with_staged=*/false);
  for (const auto& [ticket, pending] : staged_) {
    SendSubmit(ticket, pending, held);
    BytesOf(stream_, held) += pending.bytes;
  }
}

void Shard::SetHostCounters(const Counters& counters) {
  changed_ |= counters.values != host_counters_.values;
  host_counters_ = counters;
}

Report Shard::TakeReport(bool full) {
  const Table& table = store_.table();
  Report report{{metrics_.counters, metrics_.bad_values, std::exchange(metrics_.samples, {}),
                 std::exchange(metrics_.coverage, {})},
                store_.position(),
                table.begin_ordinal(),
                table.end_ordinal(),
                reported_table_bytes_ = table.MemoryBytes(),
                table.NextExpiry(),
                has_restarted_,
                full};
  Counters& counters = report.metrics.counters;
  if (spec()->is_keyed()) {
    const KeyedStore* keyed = store_.keyed();
    counters[kRowsIn] = keyed != nullptr ? keyed->rows_in() : 0;
    evicted_ = keyed != nullptr ? keyed->rows_in() - keyed->table().size() : 0;
  } else if (full) {
    evicted_ = counters[kRowsIn] - table.TakeSnapshot().CountRows();
  }
  if (full) {
    changed_ = false;
    for (const auto& [id, window] : store_.windows())
      report.revisions.push_back({id, window->revision()});
  }
  counters[kEvicted] = evicted_;
  counters[kRows] = counters[kRowsIn] - evicted_;
  counters[kFuture] = store_.future_rows();
  counters[kMemoryBytes] = MemoryBytes();
  counters += host_counters_;
  Holdings held = context_.holdings(/*with_staged=*/false);
  report.held_bytes = BytesOf(stream_, held);
  if (sequencer_) context_.observer->AddToReport(stream_, report);
  return report;
}

uint64_t Shard::MemoryBytes() const {
  return store_.MemoryBytes() +
         (sequencer_ ? sequencer_->MemoryBytes() + context_.observer->MemoryBytes(stream_) : 0);
}

}  // namespace millrace::runtime

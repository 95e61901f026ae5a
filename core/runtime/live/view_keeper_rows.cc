// What rows and the passing of time do to views, and what views give to streams.

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/runtime/live/view_keeper.h"
#include "core/vector/batch_bytes.h"
#include "core/vector/cleared.h"

namespace millrace::runtime {
namespace {

// With labels of its own.
RecordBatch CopyOf(const Batch& batch) {
  RecordBatch rows;
  for (size_t i = 0; i < batch.columns->size(); ++i) {
    Column& copy =
        *rows.columns.emplace_back(std::make_shared<Column>((*batch.columns)[i]->physical));
    ColumnWriter(Type::kText).Append(batch.column(i), batch.size, Mask::All(batch.size), copy);
  }
  return rows;
}

}  // namespace

void ViewKeeper::Observe(Id stream, const Batch& given, double arrival) {
  Shard& shard = *find_shard_(stream);
  Tap& tap = taps_[stream];
  tap.has_ended = false;
  now_ = arrival;
  Batch batch = given;
  RecordBatch unmarked;
  if (KeyedStore* keyed = shard.store().keyed()) {
    std::vector<Mask> cleared;
    if (shard.spec()->keys.merges) {
      unmarked = CopyOf(given);
      batch = {&unmarked.columns, 0, given.size, given.ordinal};
      for (const auto& column : unmarked.columns)
        cleared.push_back(UnmarkCleared(*column, 0, batch.size));
    }
    if (absl::Status fault = keyed->Write(batch, cleared, arrival); !fault.ok())
      context_.outbox.Send(kEngine, stream, Reply{.status = std::move(fault)});
    shard.NoteChange();
  }
  if (tap.tail) SendTail(stream, batch, *tap.tail);
  if (tap.readers.empty()) return;
  if (!tap.backlog) OpenBacklog(tap, shard.spec()->schema());
  if (tap.backlog) tap.backlog->Append(batch, arrival);
  for (const auto& [entry, table] : tap.readers) {
    if (!entry->is_running()) continue;
    if (!entry->backlog_taken) entry->view->Add(table, batch, arrival);
    NoteChange(*entry);
  }
  if (tap.backlog && IsBacklogFull(tap)) CatchUp(stream);
  HoldToMemoryLimit(stream);
  Deliver();
}

void ViewKeeper::SendTail(Id stream, const Batch& batch, ResultForm form) {
  NewRows news{find_shard_(stream)->spec()->schema(), CopyOf(batch)};
  std::string attachment =
      form == ResultForm::kRows ? "" : BatchToBytes(std::exchange(news.rows, {}));
  context_.outbox.Send(kEngine, stream, std::move(news), std::move(attachment));
}

// A worker that replaces another must not give a revision that a reader has had.
void ViewKeeper::NoteChange(Entry& entry) {
  constexpr int kEpochShift = 40;
  if (entry.view != nullptr && !entry.view->fault().ok())
    return Fail(entry, absl::Status(entry.view->fault()));
  entry.revision = (uint64_t{context_.outbox.epoch} << kEpochShift) + ++last_revision_;
  entry.bytes = entry.view != nullptr ? entry.view->MemoryBytes() : 0;
  for (const Id stream : entry.definition.streams) {
    if (Shard* shard = find_shard_(stream)) shard->NoteChange();
  }
}

// A stream that is filling with rows of its own is refused input, as it would be with no view.
void ViewKeeper::HoldToMemoryLimit(Id stream) {
  MemoryBudget& budget = context_.budget;
  const uint64_t margin = budget.limit() / 16;
  while (true) {
    Entry* largest = nullptr;
    uint64_t of_views = 0;
    for (const auto& [entry, table] : taps_[stream].readers) {
      of_views += entry->bytes;
      if (largest == nullptr || entry->bytes > largest->bytes) largest = entry;
    }
    if (of_views < margin || of_views == 0) return;
    budget.Hear(context_.outbox.from, context_.holdings(/*with_staged=*/false));
    if (!budget.IsFull(largest->stream(), margin) ||
        of_views < budget.TotalOf(largest->stream()) / 4)
      return;
    Fail(*largest, LimitExceeded("its state has filled the memoryBytes of ", budget.limit(),
                                 "; EXPLAIN says what it holds. Give it fewer groups, a LIMIT or a "
                                 "stretch of recent time, or raise memoryBytes"));
    budget.Hear(context_.outbox.from, context_.holdings(/*with_staged=*/false));
  }
}

void ViewKeeper::Tick(Id stream, double now) {
  Shard* const shard = find_shard_(stream);
  KeyedStore* const keyed = shard != nullptr ? shard->store().keyed() : nullptr;
  const bool expires = keyed != nullptr && now >= keyed->NextTick();
  if (expires) {
    keyed->Tick(now);
    shard->NoteChange();
  }
  for (const auto& [entry, table] : taps_[stream].readers) {
    if (entry->is_running() && (entry->view->Tick(table, now) || expires)) NoteChange(*entry);
  }
}

void ViewKeeper::End(Id stream) {
  CatchUp(stream);
  taps_[stream].has_ended = true;
  const auto has_ended = [&](Id id) {
    const Shard* shard = find_shard_(id);
    return taps_[id].has_ended || shard == nullptr || shard->spec()->is_keyed();
  };
  for (const auto& [entry, table] : taps_[stream].readers) {
    if (!entry->is_running()) continue;
    entry->view->End(table);
    NoteChange(*entry);
    const ViewDefinition& definition = entry->definition;
    if (definition.output != 0 && std::ranges::all_of(definition.streams, has_ended))
      emitted_.push_back({.stream = definition.output, .arrival = now_});
  }
}

// What those rows bring about in their turn is delivered before the next of them.
bool ViewKeeper::Deliver() {
  bool has_delivered = false;
  std::deque<Emitted> waiting;
  for (Emitted& emitted : std::exchange(emitted_, {})) {
    const bool is_behind = std::ranges::count(waiting, emitted.stream, &Emitted::stream) > 0;
    if (!is_behind && Deliver(emitted)) {
      has_delivered = true;
    } else {
      waiting.push_back(std::move(emitted));
    }
  }
  std::ranges::move(std::views::reverse(waiting), std::front_inserter(emitted_));
  return has_delivered;
}

// Returns false if they must wait, as when the stream has yet to hear of their columns.
bool ViewKeeper::Deliver(Emitted& emitted) {
  Shard* const shard = find_shard_(emitted.stream);
  if (shard == nullptr) return true;
  if (!shard->sequencer()->IsReady()) return false;
  now_ = emitted.arrival;
  if (emitted.rows.columns.empty()) {
    End(emitted.stream);
    Deliver();
    return true;
  }
  const Schema& schema = shard->spec()->schema();
  RecordBatch rows(schema.types());
  for (size_t i = 0; i < emitted.schema.size(); ++i) {
    if (emitted.schema.trait(i) == Schema::Trait::kUntyped) continue;
    const std::optional<size_t> place = schema.Find(emitted.schema.names()[i]);
    if (!place || rows.columns[*place]->physical != emitted.rows.columns[i]->physical) return false;
    rows.columns[*place] = emitted.rows.columns[i];
  }
  for (const auto& column : rows.columns) column->Resize(emitted.rows.rows());
  shard->Insert(rows, emitted.arrival);
  return true;
}

bool ViewKeeper::HasReached(Id stream, uint64_t number) const {
  Shard* const shard = find_shard_(stream);
  return shard == nullptr ||
         (shard->sequencer()->position().next_number >= number && shard->sequencer()->IsReady());
}

uint64_t ViewKeeper::MemoryBytes(Id stream) const {
  uint64_t bytes = 0;
  for (const auto& [id, entry] : entries_) bytes += entry.stream() == stream ? entry.bytes : 0;
  return bytes;
}

void ViewKeeper::ChargeSources(Holdings& holdings) const {
  for (const auto& [id, entry] : std::views::reverse(entries_)) {
    if (entry.definition.output == 0 || entry.view == nullptr ||
        find_shard_(entry.definition.output) == nullptr || find_shard_(entry.stream()) == nullptr)
      continue;
    const uint64_t bytes = std::exchange(BytesOf(entry.definition.output, holdings), 0);
    BytesOf(entry.stream(), holdings) += bytes;
  }
}

void ViewKeeper::AddToReport(Id stream, Report& report) const {
  if (const KeyedStore* keyed = find_shard_(stream)->store().keyed())
    report.next_tick = keyed->NextTick();
  for (const auto& [id, entry] : entries_) {
    const std::vector<Id>& streams = entry.definition.streams;
    if (report.is_full && entry.stream() == stream)
      report.revisions.push_back({id, entry.revision});
    if (!entry.is_running()) continue;
    if (const auto place = std::ranges::find(streams, stream); place != streams.end()) {
      report.next_tick = std::min(
          report.next_tick, entry.view->NextTick(static_cast<uint32_t>(place - streams.begin())));
    }
    if (entry.definition.output == stream) report.left_out = entry.view->left_out();
  }
}

}  // namespace millrace::runtime

#include "core/runtime/worker/sequencer.h"

#include <algorithm>
#include <utility>

#include "core/vector/column_writer.h"

namespace millrace::runtime {

Sequencer::Sequencer(Id stream, const Open& open, MemoryBudget& budget, Outbox& outbox,
                     RowObserver& observer)
    : stream_(stream),
      spec_(open.spec),
      budget_(budget),
      outbox_(outbox),
      observer_(observer),
      position_(open.settings.start),
      keeps_clock_(!open.settings.is_decoded),
      end_of_lost_(open.end_number),
      outstanding_(open.outstanding) {
  if (spec_->dedup_last > 0 && !open.settings.is_decoded) deduplicator_.emplace(spec_->dedup_last);
}

void Sequencer::Receive(uint32_t from, Submit submit) {
  if (syncing() && !answers_[from]) return;  // It will be submitted again.
  if (const std::optional<uint64_t> number = submit.number) {
    numbered_.insert_or_assign(*number, Submitted{from, std::move(submit)});
  } else {
    unnumbered_.push_back({from, std::move(submit)});
  }
  Drain();
}

void Sequencer::Receive(Request request) {
  const auto* shed = std::get_if<Shed>(&request.operation.what);
  if (shed != nullptr && shed->cause == Shed::Cause::kConnection) {
    if (!syncing()) Run(std::move(request.operation));
  } else if (std::holds_alternative<Revise>(request.operation.what)) {
    revisions_.push_back(std::move(request));
  } else {
    numbered_.insert_or_assign(request.number, std::move(request.operation));
  }
  Drain();
}

bool Sequencer::NeedsSync() const {
  const RowDemand& demand = observer_.DemandOf(stream_);
  return demand.wants_kept || demand.columns != sync_.shipped;
}

bool Sequencer::IsReady() const {
  return !syncing() && !is_paused_ && !NeedsSync() && !observer_.DemandOf(stream_).holds_input;
}

bool Sequencer::Resume() {
  if (syncing()) return false;
  const std::pair before(position_.version, position_.next_number);
  const bool was_paused = std::exchange(is_paused_, false);
  NeedsSync() ? StartSync({}, 0) : Drain();
  return was_paused || syncing() || before != std::pair(position_.version, position_.next_number);
}

bool Sequencer::Begin(std::optional<uint64_t> number) {
  if (!IsReady() || number > position_.next_number) return false;
  has_taken_turn_ = number == position_.next_number;
  is_repeat_ = number && !has_taken_turn_;
  position_.next_number += has_taken_turn_;
  return true;
}

void Sequencer::Suspend() { position_.next_number -= has_taken_turn_; }

void Sequencer::Drain() {
  for (; !unnumbered_.empty() && Begin(std::nullopt); unnumbered_.pop_front())
    Answer(unnumbered_.front());
  while (IsReady() && TakeNextTurn()) {
  }
}

// A number that has had its turn is that of a morsel whose first worker died. It goes in at once.
bool Sequencer::TakeNextTurn() {
  SkipLostNumbers();
  if (!revisions_.empty() && revisions_.front().number <= position_.next_number) {
    Run(std::move(revisions_.front().operation));
    revisions_.pop_front();
    return true;
  }
  const auto next = numbered_.begin();
  if (next == numbered_.end() || next->first > position_.next_number) return false;
  auto* operation = std::get_if<Operation>(&next->second);
  const auto* wait = operation != nullptr ? std::get_if<Await>(&operation->what) : nullptr;
  if ((wait != nullptr && !observer_.HasReached(wait->stream, wait->number)) ||
      (operation != nullptr && StartClocks(*operation)))
    return false;
  Begin(next->first);
  if (wait == nullptr) {
    operation != nullptr ? Run(std::move(*operation)) : Answer(std::get<Submitted>(next->second));
  } else if (operation->call != 0) {
    outbox_.Send(kEngine, stream_, Reply{operation->call});
  }
  numbered_.erase(next);
  return true;
}

void Sequencer::SkipLostNumbers() {
  uint64_t& next = position_.next_number;
  if (next >= end_of_lost_) return;
  const auto awaited = std::ranges::lower_bound(outstanding_, next);
  next = awaited == outstanding_.end() ? end_of_lost_ : *awaited;
}

void Sequencer::Answer(Submitted& submitted) {
  auto& [from, submit] = submitted;
  const auto lacks_room = [&] {
    budget_.Expect(from, submit.held);
    return submit.may_be_refused && budget_.IsFull(stream_) && !OutlivesAll(submit);
  };
  absl::Status refusal;
  if (lacks_room()) {
    observer_.HoldToMemoryLimit(stream_);  // Ending a view may make some.
    if (lacks_room()) refusal = budget_.Refusal();
  }
  if (refusal.ok()) {
    BytesOf(stream_, submit.held) += submit.bytes;
    budget_.Expect(from, submit.held);
  } else {
    submit.parts.clear();
  }
  Admit admit = Place(from, submit);
  admit.refusal = std::move(refusal);
  outbox_.Send(from, stream_, admit);
  ShowShipped(submit, admit);
}

void Sequencer::ShowShipped(const Submit& submit, const Admit& admit) {
  const std::vector<Type>& types = spec_->schema().types();
  size_t rows = 0;
  for (const Submit::Part& part : submit.parts) rows += part.rows;
  const Columns columns = submit.shipped.Spread(
      types, spec_->is_keyed() ? FirstColumns(types.size()) : sync_.shipped, rows);
  Batch batch{&columns};
  for (size_t part = 0; part < submit.parts.size(); ++part) {
    batch.offset += std::exchange(batch.size, submit.parts[part].rows);
    Show(batch, admit, part);
  }
}

void Sequencer::Show(Batch batch, const Admit& admit, size_t part) {
  if (part == 0) shown_until_ = admit.position.end_row;
  Columns fresh;
  if (!admit.duplicates.empty() && !admit.duplicates[part].Empty()) {
    const Mask rows = Mask::All(batch.size) ^ admit.duplicates[part];
    for (const auto& column : *batch.columns) {
      fresh.push_back(column != nullptr ? std::make_shared<Column>(column->physical) : nullptr);
      if (column != nullptr)
        AppendSharingLabels(column->From(batch.offset), batch.size, rows, *fresh.back());
    }
    batch = {&fresh, 0, rows.Count()};
  }
  batch.ordinal = std::exchange(shown_until_, shown_until_ + batch.size);
  if (batch.size > 0 && !is_repeat_) observer_.Observe(stream_, batch, position_.last_arrival);
}

// Whether most of its rows are so much later that `keepMs` would evict all that is kept.
bool Sequencer::OutlivesAll(const Submit& submit) const {
  if (!spec_->retention.ms || budget_.IsOverrun()) return false;
  const StreamPosition::Clock* clock = position_.FindClock(*spec_->time_column);
  const double earliest = clock->agreed.time + *spec_->retention.ms;
  const double horizon = spec_->Horizon(clock->column, submit.arrival_time);
  int64_t lead = 0;
  for (const Submit::Part& part : submit.parts) {
    const size_t first = static_cast<size_t>(clock - position_.clocks.data()) * part.rows;
    for (const double time : std::span(part.times).subspan(first, part.rows))
      lead += time >= earliest && time <= horizon ? 1 : -1;
  }
  return lead > 0;
}

Admit Sequencer::Place(uint32_t from, Submit& submit) {
  Admit admit{submit.ticket};
  bool has_rows = false;
  for (const Submit::Part& part : submit.parts) {
    if (deduplicator_) admit.duplicates.push_back(deduplicator_->FindDuplicates(part.keys, from));
    has_rows |= !deduplicator_ || admit.duplicates.back().Count() < part.rows;
  }
  ++position_.version;
  if (has_rows)
    position_.last_arrival = std::max(position_.last_arrival, Tick(submit.arrival_time));
  admit.position = position_;

  std::vector<Progress::Ruling> rulings;
  for (size_t i = 0; i < submit.parts.size(); ++i)
    ObserveTimes(submit.parts[i], deduplicator_ ? admit.duplicates[i] : Mask(), rulings);

  // Other workers may have rows in a vote that was open, which matters to `keepMs`, and in any jump
  // that is taken back. The submitter works it out for itself.
  bool was_voting =
      spec_->retention.ms && admit.position.FindClock(*spec_->time_column)->agreed.votes > 0;
  std::vector<Progress::Ruling> news;
  for (const Progress::Ruling& each : rulings) {
    const bool ends_vote = each.column == spec_->time_column && std::exchange(was_voting, false);
    if (ends_vote || each.ruling.takes_back()) news.push_back(each);
  }
  for (uint32_t worker = 0; worker < outbox_.workers && !news.empty(); ++worker) {
    if (worker != from) outbox_.Send(worker, stream_, Progress{position_, news});
  }
  return admit;
}

double Sequencer::Tick(double host_time) {
  return keeps_clock_ ? position_.arrival_clock.Tick(host_time) : host_time;
}

void Sequencer::ObserveTimes(Submit::Part& part, const Mask& duplicates,
                             std::vector<Progress::Ruling>& rulings) {
  const Mask kept = Mask::All(part.rows) ^ duplicates;
  const size_t rows = kept.Count();
  double* times = part.times.data();
  for (auto& [column, agreed] : position_.clocks) {
    if (double* next = times; rows < part.rows)
      kept.ForEach([&](size_t row) { *next++ = times[row]; });
    const double arrival = position_.last_arrival;
    const TimedRows timed =
        agreed.Observe({times, rows}, position_.end_row, arrival, spec_->Horizon(column, arrival));
    for (const TimeRuling& ruling : timed.rulings) rulings.push_back({column, ruling});
    times += part.rows;
  }
  position_.end_row += rows;
}

// Returns whether a window goes by a column that has no agreed time yet, which must be found first.
bool Sequencer::StartClocks(const Operation& operation) {
  const auto* set = std::get_if<SetWindows>(&operation.what);
  if (set == nullptr) return false;
  for (const WindowEntry& entry : set->windows) {
    const std::optional<uint32_t> column =
        std::get<LogicalWindow>(entry.plan->root.Find<LogicalWindow>()->op).time_column;
    if (!column || position_.FindClock(*column) != nullptr) continue;
    StartSync({*column}, entry.made_at);
    return true;
  }
  return false;
}

void Sequencer::Run(Operation operation) {
  if (const auto* count = std::get_if<Count>(&operation.what))
    position_.begin_row = std::max(position_.begin_row, count->begin_row);
  if (const auto* resume = std::get_if<runtime::Resume>(&operation.what)) {
    position_.last_arrival = resume->saved.last_arrival;
    position_.expired_before = resume->saved.expired_before;
    for (StreamPosition::Clock& clock : position_.clocks) {
      if (const auto* saved = resume->saved.FindClock(clock.column)) clock = *saved;
    }
  }
  if (auto* query = std::get_if<RunQuery>(&operation.what);
      query != nullptr && keeps_clock_ && !IsMissing(query->now)) {
    Tick(query->now);
    query->clock_lead = position_.arrival_clock.lead;
  }
  if (const auto* revise = std::get_if<Revise>(&operation.what)) spec_ = revise->spec;
  auto* shed = std::get_if<Shed>(&operation.what);
  if (shed != nullptr) shed->now = Tick(shed->now);
  is_paused_ = true;
  if (auto* live = std::get_if<LiveOperation>(&operation.what)) {
    if (auto* set = std::get_if<SetView>(live)) set->now = Tick(set->now);
    if (auto* read = std::get_if<ReadView>(live)) read->how.now = Tick(read->how.now);
    if (auto* tick = std::get_if<runtime::Tick>(live)) tick->now = Tick(tick->now);
    return outbox_.Send(outbox_.from, stream_, Execute{{}, std::move(operation)});
  }
  const bool awaits_memory_news = shed != nullptr && shed->cause == Shed::Cause::kPush;
  version_sent_ = ++position_.version;
  outbox_.SendToAll(stream_, Execute{position_, std::move(operation)});
  if (awaits_memory_news) StartSync({}, 0);
}

void Sequencer::SendProgress() {
  if (!has_news()) return;
  version_sent_ = position_.version;
  if (!syncing()) outbox_.SendToAll(stream_, Progress{position_});
}

void Sequencer::Receive(const Replaced& replaced) {
  if (deduplicator_) deduplicator_->Forget(replaced.worker);
  StartSync({}, 0);
}

void Sequencer::StartSync(std::vector<uint64_t> new_columns, double now) {
  unnumbered_.clear();
  std::erase_if(numbered_,
                [](const auto& entry) { return std::holds_alternative<Submitted>(entry.second); });
  const RowDemand& demand = observer_.DemandOf(stream_);
  sync_ = {std::max(sync_.serial, uint64_t{outbox_.epoch} << 32) + 1,
           position_,
           {},
           now,
           demand.columns,
           demand.wants_kept};
  for (const StreamPosition::Clock& clock : position_.clocks) sync_.columns.push_back(clock.column);
  sync_.columns.insert(sync_.columns.end(), new_columns.begin(), new_columns.end());
  answers_.assign(outbox_.workers, std::nullopt);
  outbox_.SendToAll(stream_, sync_);
}

void Sequencer::Receive(uint32_t from, Synced synced) {
  if (!syncing() || synced.serial != sync_.serial) return;
  answers_[from] = std::move(synced);
  if (std::ranges::all_of(answers_, [](const auto& answer) { return answer.has_value(); }))
    FinishSync();
}

// A worker may have heard more from an earlier sequencer than this one started with.
void Sequencer::FinishSync() {
  std::vector<std::optional<Synced>> answers = std::exchange(answers_, {});
  for (const std::optional<Synced>& answer : answers) {
    const StreamPosition& heard = answer->position;
    if (std::pair(heard.version, heard.end_row) > std::pair(position_.version, position_.end_row))
      position_ = heard;
  }
  if (position_.clocks.size() > sync_.position.clocks.size()) return StartSync({}, 0);

  for (size_t i = position_.clocks.size(); i < sync_.columns.size(); ++i) {
    Synced::Times all;
    for (const std::optional<Synced>& answer : answers) {
      const auto& [newest, rows] = answer->times[i];
      all.newest.insert(all.newest.end(), newest.begin(), newest.end());
      all.rows += rows;
    }
    AgreedTime::KeepSeedTimes(all.newest);
    position_.clocks.push_back({sync_.columns[i], spec_->NewAgreedTime()});
    position_.clocks.back().agreed.Seed(all.newest, all.rows, position_.last_arrival);
  }
  if (sync_.wants_kept && sync_.shipped == observer_.DemandOf(stream_).columns) {
    KeptRows kept;
    for (std::optional<Synced>& answer : answers)
      std::ranges::move(answer->kept, std::back_inserter(kept));
    observer_.TakeKept(stream_, std::move(kept));
  }
  Drain();
}

}  // namespace millrace::runtime

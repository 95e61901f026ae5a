// What an engine's workers tell it, and what it does when one dies.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/runtime/engine.h"

namespace millrace::runtime {
namespace {

// A feed that never pauses never settles under `keepBytes`, so a census gives up after this many.
constexpr int kMaxCensusRounds = 6;

absl::Status Continued(const absl::Status& cause, std::string_view before, std::string_view after) {
  return WithCode(ErrorCode(cause), absl::StrCat(before, cause.message(), after));
}

// A view that is run again lacks whatever rows any part does.
void ShareGaps(const Sharing& sharing, Answer& answer) {
  ResultInfo& info = answer.result.info;
  answer.share.has_gap = info.partial;
  answer.share.gap_end = info.start;
  for (const Share& share : sharing.shares) {
    info.partial |= share.has_gap;
    if (share.has_gap) info.start = std::fmax(info.start, share.gap_end);
  }
}

}  // namespace

void Engine::Receive(Message message) {
  const Id table = message.table;
  if (auto* novelty = std::get_if<Novelty>(&message.body)) {
    const auto stream = streams_.find(table);
    if (stream == streams_.end()) return;
    Surveyed surveyed{message.from, std::move(*novelty)};
    if (!surveyed.novelty.number) return Learn(table, surveyed);
    const uint64_t number = *surveyed.novelty.number;
    stream->second->waiting[number] = std::move(surveyed);
    return ServeWaiting(table);
  }
  if (const auto* news = std::get_if<MemoryNews>(&message.body))
    return memory_.Hear(message.from, news->held.front());
  if (auto* news = std::get_if<NewRows>(&message.body)) {
    return events_.push_back({.kind = Event::Kind::kRows,
                              .id = table,
                              .answer = {{std::move(news->schema), std::move(news->rows)}}});
  }
  auto& reply = std::get<Reply>(message.body);
  if (reply.call == 0 && !reply.status.ok()) return NoteError(table, reply.status);
  const auto call = calls_.find(reply.call);
  if (call != calls_.end()) NoteReply(call->second, message.from, reply);
  if (reply.report && streams_.contains(table))
    Update(table, message.from, *std::move(reply.report));

  if (const auto found = streams_.find(table);
      found != streams_.end() && found->second->dispatcher.NoteDone(reply.call)) {
    Stream& stream = *found->second;
    if (IsMemoryFull(reply.status)) NoteError(table, reply.status);
    if (call == calls_.end() && !reply.status.ok())
      events_.push_back({Event::Kind::kInputRefused, table, reply.status});
    if (stream.dispatcher.IsDue())
      Flush(table, Splitter::Edge::kMore, stream.last_push_time).IgnoreError();
    // Of several workers' backlog, much is decoded already and only waits for its place.
    const size_t resume_bytes = kResumeBacklogBytes * std::min(options_.workers, 3U);
    if (stream.holds_pushes_back && stream.dispatcher.sent_bytes() <= resume_bytes) {
      stream.holds_pushes_back = false;
      events_.push_back({Event::Kind::kDrained, table});
    }
  }
  if (const auto found = streams_.find(table); found != streams_.end())
    found->second->waits.erase(reply.call);
  if (call != calls_.end() && --call->second.replies_due == 0) End(call->first);
  ServeWaiting(table);
}

void Engine::NoteReply(Call& call, uint32_t worker, Reply& reply) const {
  Answer& answer = call.answer;
  call.status.Update(reply.status);
  answer.awaited_table = reply.awaited_table;
  if (call.kind == Call::Kind::kCreate) {
    ResultInfo& info = answer.result.info;
    info.groups += reply.info.groups;
    info.partial |= reply.info.partial;
    info.start = std::fmin(info.start, reply.info.start);
  } else if (call.kind != Call::Kind::kFed || worker == 0) {
    answer.result.frame = std::move(reply.rows);
    answer.result.info = reply.info;
  }
  if (reply.schema) answer.result.schema = *std::move(reply.schema);
  if (reply.plan != nullptr) call.plan = reply.plan;
  if (reply.share) answer.share = *std::move(reply.share);
  Census& census = answer.census;
  for (SavedWindow& saved : reply.saved) {
    census.saved_windows[saved.window].resize(options_.workers);
    census.saved_windows[saved.window][worker] = std::move(saved.bytes);
  }
  if (!reply.report) return;
  const Report& report = *reply.report;
  const bool is_first = call.replies_due == options_.workers;
  answer.samples = report.metrics.samples;
  census.position = report.position;
  census.begin_row = is_first ? report.begin_row : std::min(census.begin_row, report.begin_row);
  census.counters += report.metrics.counters;
}

void Engine::Update(Id id, uint32_t worker, Report report) {
  Stream& stream = *streams_.at(id);
  memory_.Hear(worker, Holding{id, report.held_bytes});
  if (worker == stream.open.sequencer) stream.next_tick = report.next_tick;
  if (std::optional<std::vector<Id>> changed =
          stream.coordinator.Update(worker, std::move(report))) {
    std::vector<Id> windows;
    for (const Id each : *changed)
      views_.contains(each) ? events_.push_back({Event::Kind::kChanged, each})
                            : windows.push_back(each);
    events_.push_back({.kind = Event::Kind::kChanged, .id = id, .windows = std::move(windows)});
  }
  if (const std::optional<uint64_t> begin_row = stream.coordinator.TakeEviction();
      begin_row && !stream.closing)
    Order(id, {++last_id_, Count{*begin_row}});
}

void Engine::End(Id id) {
  Call& call = calls_.at(id);
  const absl::StatusOr<Stream*> stream = FindStream(call.table);
  if (call.kind == Call::Kind::kCensus && call.status.ok() && stream.ok() &&
      call.answer.census.position.begin_row < (*stream)->coordinator.begin_row() &&
      ++call.rounds < kMaxCensusRounds) {
    call.replies_due = options_.workers;
    call.answer = {};
    return Order(call.table, {id, Count()});
  }
  if (call.kind == Call::Kind::kCloseStream) {
    call.kind = Call::Kind::kPlain;
    call.replies_due = options_.workers;
    Discard(call.table, id);
    if (call.status.ok()) return;
  }
  if (const auto snapshot = snapshots_.find(id); call.kind == Call::Kind::kCreate) {
    if (!call.status.ok() && windows_.erase(id) > 0 && stream.ok())
      OrderWindows(call.table, ++last_id_);
    if (!call.status.ok() || (snapshot != snapshots_.end() && snapshot->second.closing))
      Discard(id, 0);
  }
  if (call.kind == Call::Kind::kAddView && !call.status.ok() && views_.contains(id)) {
    OrderForView(views_.at(id).definition, 0, runtime::DropView{id});
    views_.erase(id);
  }
  if (std::optional<ViewReading>& read = call.view_read; read && call.status.ok()) {
    ResultInfo& info = call.answer.result.info;
    if (read->info) {
      read->info->groups = info.groups;
      info = *read->info;
      if (read->how.sharing) ShareGaps(*read->how.sharing, call.answer);
    } else if (!info.view->is_kept_up) {
      read->info = info;
      call.replies_due = 1;
      const ViewRead& how = read->how;
      return BeginSql(id, SqlSpec(read->sql),
                      {.now = how.now, .form = how.form, .sharing = how.sharing})
          .IgnoreError();
    }
  }
  if (call.plan != nullptr && call.status.ok()) call.answer.result.schema = call.plan->MakeSchema();
  if (call.parent != 0) {
    const auto node = calls_.extract(id);
    return NoteSnapshotForSql(id, node.mapped());
  }
  events_.push_back({Event::Kind::kAnswered, id, std::move(call.status), std::move(call.answer)});
  calls_.erase(id);
}

void Engine::FailCalls(const absl::Status& cause) {
  while (!calls_.empty()) {
    calls_.begin()->second.status = cause;
    End(calls_.begin()->first);
  }
}

void Engine::Fail(const absl::Status& cause) {
  failure_ = cause;
  for (const auto& [id, stream] : streams_)
    events_.push_back({Event::Kind::kInputRefused, id, cause});
  FailCalls(cause);
}

// Operations that the old worker had not passed on are lost. Their calls fail, and the windows are
// set again.
void Engine::ReplaceWorker(uint32_t worker, const absl::Status& cause) {
  const Replaced replaced{worker, last_id_ + 1};
  ++outbox_.epoch;
  memory_.Hear(worker, Holdings());
  for (auto& [id, snapshot] : snapshots_)
    snapshot.loss.Update(Continued(cause, "part of this snapshot is lost, since ", ""));
  for (const auto& [id, stream] : streams_) {
    Open open = stream->open;
    open.call = 0;
    open.settings.start = stream->coordinator.position();
    open.windows = WindowsOf(id);
    std::erase_if(open.windows,
                  [&](const WindowEntry& entry) { return calls_.contains(entry.id); });
    open.outstanding = stream->dispatcher.Outstanding();
    open.end_number = stream->next_number;
    outbox_.Send(worker, id, std::move(open));
  }
  outbox_.SendToAll(0, replaced);
  FailCalls(cause);

  // In the order that they were first sent, as Worker::NextToDecode() needs.
  std::map<Id, std::pair<Id, Work>> again;
  for (const auto& [id, stream] : streams_) {
    Counters unstored;
    for (const Work& work : stream->dispatcher.TakeBack(worker, unstored))
      again[work.call] = {id, work};
    stream->coordinator.Lose(worker, unstored);
    stream->coordinator.NoteError(
        Continued(cause, "", "; its rows are lost, and so is its share of window totals"));
    // The last revision may have been lost, and the dead worker's surveys will be made again.
    std::erase_if(stream->answers,
                  [&](const auto& entry) { return entry.second.worker == worker; });
    std::erase_if(stream->waiting, [&](const auto& entry) {
      const auto* surveyed = std::get_if<Surveyed>(&entry.second);
      return surveyed != nullptr && surveyed->worker == worker;
    });
    if (worker == stream->open.sequencer) stream->waits.clear();
    SendRevision(id, {});
    OrderWindows(id, ++last_id_);
    if (worker == stream->open.sequencer && stream->tail)
      Order(id, {0, LiveOperation(runtime::SetTail{stream->tail})});
  }
  if (worker == kViewWorker) RestartViews();
  for (auto& [call, sent] : again) outbox_.Send(worker, sent.first, std::move(sent.second));
}

}  // namespace millrace::runtime

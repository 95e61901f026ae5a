#include "native/server/streams/stream_replay.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace millrace {
namespace {

// How far a replay reads ahead of the workers.
constexpr ptrdiff_t kReplayedAtOnce = 64;

RecordBatch RowsFrom(const RecordBatch& rows, size_t first) {
  if (first == 0) return rows;
  std::vector<uint32_t> rest(rows.rows() - first);
  std::iota(rest.begin(), rest.end(), first);
  return rows.Gather(rest);
}

// In a journal of format 1, a window that went by a column of its own also kept its own time.
void AdoptOwnClocks(const std::deque<StreamLog::WindowEntry>& windows, const Schema& schema,
                    StreamLog::Checkpoint& checkpoint) {
  for (const StreamLog::WindowEntry& entry : windows) {
    const std::optional<WindowTime> time = Window::OwnTime(checkpoint.totals[entry.id]);
    const std::optional<size_t> column = schema.Find(entry.definition["timeColumn"].text());
    if (time && column) checkpoint.metadata.AdoptClock(*column, *time);
  }
}

}  // namespace

// Saved totals are of the columns as they stood at the checkpoint, so later ones come in after.
StreamState::Replay::Replay(StreamState& state, Database& database, const StreamLog& log,
                            Start start)
    : state_(state),
      start_(std::move(start)),
      today_(state.columns_.Latest()),
      checkpoint_(log.LoadCheckpoint(database, start_.spec)),
      reader_(log, database, checkpoint_, today_->schema()),
      next_(reader_.Next()),
      room_(std::make_shared<std::counting_semaphore<>>(kReplayedAtOnce)) {
  AdoptOwnClocks(start_.windows, start_.spec->schema(), checkpoint_);
  const CheckpointMetadata& metadata = checkpoint_.metadata;
  state.Create(start_.spec, runtime::Engine::ReplaySettings(metadata));
  while (next_ && next_->seq <= checkpoint_.group) {
    const uint64_t evicted = metadata.begin_row - std::min(metadata.begin_row, next_->first_row);
    if (evicted < next_->rows.rows())
      state.SendRows(RowsFrom(next_->rows, evicted), next_->seq, next_->arrival_time,
                     WaitForRoom());
    Advance(NextBatch(start_.spec));
  }
  Must(state.engine_.Run([&](runtime::Engine& engine) {
    return engine.Resume(state.id_, metadata.position, std::move(start_.keyed_rows));
  }));
  state.metrics_ = checkpoint_.metrics;
  state.last_group_ = checkpoint_.group;
  state.last_arrival_ = metadata.position.last_arrival;
  state.restored_future_rows_ = metadata.future_rows;
  DefineWindowsBeforeNext();
}

void StreamState::Replay::Step() {
  WriteBatch batch = NextBatch(today_);
  state_.Apply(batch, next_->arrival_time, next_->seq,
               batch.groups.empty() ? nullptr : WaitForRoom());
  Advance(std::move(batch));
  DefineWindowsBeforeNext();
}

void StreamState::Replay::Finish() {
  state_.TickClock(state_.last_arrival_);
  for (const auto& [name, named] : state_.windows_)
    state_.columns_.Want(Must(WindowDefinition::Parse(named.definition, *today_)).window);
  state_.Revise(state_.columns_.Latest());
  Must(state_.engine_.Run([&](runtime::Engine& engine) { return engine.TakeCensus(state_.id_); }));
}

WriteBatch StreamState::Replay::NextBatch(const StreamSpecPtr& spec) const {
  WriteBatch batch{{}, next_->metrics, spec};
  if (next_->rows.rows() > 0) batch.groups.push_back({next_->rows});
  return batch;
}

void StreamState::Replay::Advance(WriteBatch batch) {
  if (start_.deduplicator != nullptr) {
    batch.Conform(today_);
    batch.RemoveDuplicates(today_->dedup_columns, *start_.deduplicator);
  }
  next_ = reader_.Next();
}

// A window that has no totals was made after the checkpoint, from the rows kept at that time.
void StreamState::Replay::DefineWindowsBeforeNext() {
  std::deque<StreamLog::WindowEntry>& windows = start_.windows;
  for (; !windows.empty() && (!next_ || windows.front().since < next_->seq); windows.pop_front())
    state_.Define(windows.front(), std::exchange(checkpoint_.totals[windows.front().id], ""));
}

// Gives what to call once the row group is stored.
std::function<void()> StreamState::Replay::WaitForRoom() {
  room_->acquire();
  return [room = room_] { room->release(); };
}

}  // namespace millrace

#include "native/server/streams/stream_group.h"

#include <algorithm>
#include <utility>

#include "core/base/text/text.h"

namespace millrace {
namespace {

Json KeyOf(const ServedStream& stream) {
  return Json::Object({{"key", Json::Array(stream.config().spec.named.key)}});
}

// One that the checkpoint lacks is that of a query which has failed, or of a stream with no key.
void SaveState(Database& database, SavedState::Kind kind, std::string_view name, Json definition,
               std::string bytes) {
  if (bytes.empty()) return SavedState::Remove(database, kind, name);
  SavedState{std::move(definition), std::move(bytes)}.Save(database, kind, name);
}

}  // namespace

void StreamGroup::Add(ServedStream& stream) {
  streams_.push_back(&stream);
  if (stream.config().spec.query) queries_.try_emplace(&stream, context_, stream.config());
}

ServedStream* StreamGroup::Find(std::string_view name) const {
  const auto found = std::ranges::find(
      streams_, name,
      [](const ServedStream* each) -> std::string_view { return each->config().name; });
  return found != streams_.end() ? *found : nullptr;
}

ServedStream& StreamGroup::RecorderOf(ServedStream& stream) const {
  const StreamConfig& config = stream.config();
  return config.durable && !config.reads.empty() ? RecorderOf(*Find(config.reads.front())) : stream;
}

void StreamGroup::Apply(ServedStream& stream, const Json& event, double time,
                        const std::function<void(ThreadedEngine::Outcome)>& done) {
  ServedStream* const subject = event["stream"].is_null() ? &stream : Find(event["stream"].text());
  if (subject != nullptr) subject->state().Apply(event, time, done);
}

std::string StreamGroup::LoadKeyedRows(const ServedStream& stream) {
  const std::string& name = stream.config().name;
  std::optional<SavedState> saved =
      SavedState::Load(context_.journal().database(), SavedState::Kind::kKeys, name);
  if (!durable() || !saved) return "";
  if (saved->definition.Write() == KeyOf(stream).Write()) return std::move(saved->bytes);
  context_.config().CheckMayDiscard(name,
                                    absl::StrCat("the key of the stream ", Quoted(name),
                                                 " has changed, and it would lose its rows"),
                                    "undo the change, make it in a stream of another name");
  has_new_keys_ = true;
  return "";
}

void StreamGroup::Restore() {
  std::map<ServedStream*, std::unique_ptr<StreamState::Replay>> replays;
  for (ServedStream* stream : streams_) {
    if (auto replay = stream->Open(LoadKeyedRows(*stream))) replays[stream] = std::move(replay);
  }
  const auto for_each_query = [&](void (ConfiguredQuery::*step)(runtime::Id)) {
    for (const ServedStream* stream : streams_) {
      if (queries_.contains(stream)) (queries_.at(stream).*step)(stream->id());
    }
    for (ConfiguredQuery* view : views_) (view->*step)(0);
  };
  for_each_query(&ConfiguredQuery::Resume);

  const auto order = [](const auto& entry) {
    return entry.second->next() ? entry.second->next()->order : UINT64_MAX;
  };
  for (auto first = std::ranges::min_element(replays, {}, order);
       first != replays.end() && first->second->next();
       first = std::ranges::min_element(replays, {}, order)) {
    const auto& [stream, replay] = *first;
    const Json event = replay->next()->event;
    const double time = replay->next()->arrival_time;
    replay->Step();
    if (!event.is_null()) Apply(*stream, event, time, [](const ThreadedEngine::Outcome&) {});
  }
  for (ServedStream* stream : streams_) {
    if (replays.contains(stream)) replays.at(stream)->Finish();
    stream->FinishOpening();
  }
  for_each_query(&ConfiguredQuery::Start);
}

// New definitions and the totals that go with them are written together.
Task<> StreamGroup::Declare() {
  std::optional<Checkpoint> checkpoint;
  if (durable() && (has_new_keys_ || !queries_.empty() || !views_.empty() ||
                    std::ranges::any_of(streams_, &ServedStream::has_new_totals_)))
    checkpoint = co_await loop_.Run(TakeCheckpoint());
  co_await context_.journal().Write([&](Database& database) {
    for (ServedStream* stream : streams_) stream->log_.Declare(database, *stream->spec());
    if (checkpoint) Save(database, *checkpoint);
    for (ServedStream* stream : streams_) stream->WriteWindowChanges(database);
  });
  co_await loop_.Call([&] {
    for (ServedStream* stream : streams_) stream->ApplyWindowChanges();
    // However little comes before the next crash, what was replayed is not replayed for ever.
    unsaved_bytes_ = checkpoint ? 0 : due_bytes_;
  });
}

Task<> StreamGroup::SaveNow() {
  if (durable()) co_await loop_.Run(SaveCheckpoint());
}

Task<> StreamGroup::Close() {
  co_await loop_.Call([this] { is_closed_ = true; });
  co_await SaveNow();
}

void StreamGroup::NoteUnsaved(uint64_t bytes) {
  unsaved_bytes_ += bytes;
  if (unsaved_bytes_ >= due_bytes_ && !is_closed_ && !std::exchange(is_saving_, true))
    loop_.Spawn(SaveCheckpoint());
}

// All are asked for before the loop does anything else.
Task<StreamGroup::Checkpoint> StreamGroup::TakeCheckpoint(runtime::Id heir) {
  std::map<ServedStream*, StreamState::Saved> parts;
  size_t due = streams_.size();
  absl::Status outcome;
  co_await Await([&](const Resume& resume) {
    const Resume count = [&, resume](const absl::Status& status) {
      loop_.Post([&, resume, status] {
        outcome.Update(status);
        if (--due == 0) resume(outcome);
      });
    };
    for (ServedStream* stream : streams_)
      stream->state().TakeCheckpoint(heir, parts[stream], count);
  });
  Checkpoint checkpoint;
  for (auto& [stream, part] : parts) {
    for (const auto& [window, totals] : part.checkpoint.totals) checkpoint.bytes += totals.size();
    for (const auto& [id, state] : part.states) checkpoint.bytes += state.size();
    checkpoint.streams[stream] = std::move(part.checkpoint);
    checkpoint.states.merge(part.states);
  }
  co_return checkpoint;
}

void StreamGroup::Save(Database& database, Checkpoint& checkpoint) {
  const auto save_query = [&](const ConfiguredQuery& query) {
    SaveState(database, SavedState::Kind::kQuery, query.name(), query.Definition(),
              checkpoint.states[query.id()]);
  };
  for (ServedStream* stream : streams_) {
    StreamLog::Checkpoint& own = checkpoint.streams.at(stream);
    if (stream->derived_rows_) stream->derived_rows_->Write(database, stream->log_, own);
    stream->log_.Save(database, own);
    SaveState(database, SavedState::Kind::kKeys, stream->config().name, KeyOf(*stream),
              checkpoint.states[stream->id()]);
  }
  for (const auto& [stream, query] : queries_) save_query(query);
  for (const ConfiguredQuery* view : views_) save_query(*view);
}

// A failure loses nothing: the row groups stay until a later checkpoint is written.
Task<> StreamGroup::SaveCheckpoint() {
  Turns::Turn turn = co_await TakeTurn();
  unsaved_bytes_ = 0;
  Checkpoint checkpoint = co_await TakeCheckpoint();
  due_bytes_ = std::max<uint64_t>(kCheckpointBytes, 2 * checkpoint.bytes);
  const absl::Status outcome = co_await Settled(Await([&](const Resume& resume) {
    context_.journal().Submit([&](Database& database) { Save(database, checkpoint); }, resume,
                              Journal::Haste::kWithTheNext);
    turn = nullptr;
  }));
  for (const auto& [stream, own] : checkpoint.streams) {
    if (outcome.ok() && stream->derived_rows_)
      stream->derived_rows_->Forget(own.metadata.position.end_row);
  }
  is_saving_ = false;
}

}  // namespace millrace

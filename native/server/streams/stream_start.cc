// How a stream comes back from the journal. stream.cc has what happens to it after that.

#include <utility>

#include "core/base/text/text.h"
#include "native/base/terminal_text.h"
#include "native/server/streams/stream.h"

namespace millrace {

std::unique_ptr<StreamState::Replay> ServedStream::Open(std::string keyed_rows) {
  if (config_.spec.query) FollowQuery();
  Database& database = context_.journal().database();
  const StreamLog::Inferred inferred =
      config_.durable ? log_.LoadInferred(database) : StreamLog::Inferred();
  const StreamSpecPtr at_checkpoint = columns_.Restore(inferred.at_checkpoint);
  const StreamSpecPtr latest = columns_.Restore(inferred.latest);
  const bool same_clock = log_.CheckColumns(database, *latest);
  changes_ = WindowChanges::Between(log_.Windows(database), config_, *latest, same_clock);

  std::unique_ptr<StreamState::Replay> replay;
  if (config_.durable) {
    replay = std::make_unique<StreamState::Replay>(
        state_, database, log_,
        StreamState::Replay::Start{at_checkpoint, changes_.to_restore,
                                   deduplicator_ ? &*deduplicator_ : nullptr,
                                   std::move(keyed_rows)});
    if (config_.spec.query) derived_rows_.emplace(log_.CountRows(database));
  } else {
    state_.Create(latest, {});
    for (const StreamLog::WindowEntry& entry : changes_.to_restore) state_.Define(entry);
  }
  context_.Observe(id(), [this](runtime::Event& event) { Observe(event); });
  if (config_.spec.query)
    Must(engine().Run(
        [&](runtime::Engine& core) { return core.SetTail(id(), runtime::ResultForm::kRows); }));
  return replay;
}

void ServedStream::FollowQuery() {
  columns_.Follow([this] {
    absl::StatusOr<StreamSpecPtr> latest = engine().With([&](const runtime::Engine& core) {
      return id() != 0 ? core.FindSpec(id()) : core.FindColumnsOfQuery(config_.spec);
    });
    Must(Within(absl::StrCat("stream ", Quoted(config_.name)), latest.status()));
    return *std::move(latest);
  });
}

void ServedStream::FinishOpening() {
  last_written_time_ = std::max(0.0, state_.last_arrival());
  for (const StreamLog::WindowEntry& entry : changes_.at_risk) CarryOver(entry);
}

void ServedStream::CarryOver(const StreamLog::WindowEntry& entry) {
  if (std::optional<NamedWindow> heir = state_.MakeHeir(entry.name, entry.definition)) {
    heir->id = entry.id;
    changes_.to_amend.emplace_back(entry).definition = heir->definition;
    state_.Replace(entry.name, *std::move(heir));
    has_new_totals_ = true;
    return;
  }
  changes_.to_define.push_back(entry);
  if (state_.CanRebuild(entry.name, entry.definition)) return;
  const std::string window =
      absl::StrCat("the window ", Quoted(entry.name), " of ", Quoted(config_.name));
  const bool goes = entry.definition.is_null();
  context_.config().CheckMayDiscard(
      absl::StrCat(config_.name, "/", entry.name),
      absl::StrCat(window, goes ? " would be dropped" : " has changed",
                   " and lose totals that the rows kept cannot rebuild"),
      goes ? "undo the change" : "undo the change, make it in a window of another name");
  Log(absl::StrCat(window, goes ? " is dropped" : " starts again from the rows kept"));
}

void ServedStream::WriteWindowChanges(Database& database) {
  for (const auto& entry : changes_.to_amend) StreamLog::Amend(database, entry);
  for (auto& entry : changes_.to_define)
    entry = log_.Define(database, entry.name, entry.definition, entry.configured, state_.Now());
}

void ServedStream::ApplyWindowChanges() {
  for (const auto& entry : changes_.to_define) state_.Define(entry);
  is_open_ = true;
  Changed();
}

}  // namespace millrace

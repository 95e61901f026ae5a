#include "native/engine/engine_host.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "native/base/clock.h"

namespace millrace {

EngineHost::EngineHost(const runtime::EngineOptions& options, Scope flows)
    : flows_(std::move(flows)),
      engine_(options, [this](const runtime::Event& event) { Observe(event); }),
      ticker_([this](const std::stop_token& stop) { KeepTime(stop); }) {}

void EngineHost::Stop() {
  engine_.Update([](runtime::Engine& engine) { engine.Fail(Closed("this engine is closed")); });
  ticker_ = {};
  engine_.Stop();
}

void EngineHost::Observe(const runtime::Event& event) {
  if (event.kind == runtime::Event::Kind::kChanged) return;
  const std::scoped_lock lock(mutex_);
  const auto found = pushes_.find(event.id);
  if (found == pushes_.end()) return;
  found->second.is_held_back = false;
  found->second.refusal.Update(event.status);
  changed_.notify_all();
}

ThreadedEngine::Outcome EngineHost::Run(ThreadedEngine::Call call, const std::stop_token& stop,
                                        runtime::Id* made) {
  std::optional<std::stop_callback<std::function<void()>>> cancel;
  return engine_.Run(call, [&](runtime::Id id) {
    if (made != nullptr) *made = id;
    cancel.emplace(stop, [this, id] { engine_.Cancel(id); });
  });
}

// Memory may have come free, while any other refusal stands until its input ends.
absl::Status EngineHost::TakeRefusal(runtime::Id stream, bool ends) {
  std::unique_lock lock(mutex_);
  Pushes& pushes = pushes_[stream];
  changed_.wait(lock, [&] { return !pushes.is_held_back; });
  return ends || IsMemoryFull(pushes.refusal) ? std::exchange(pushes.refusal, {}) : pushes.refusal;
}

absl::Status EngineHost::Push(runtime::Id stream, std::string_view bytes) {
  const auto push_some = [&](runtime::Engine& engine) -> absl::Status {
    MR_ASSIGN_OR_RETURN(const std::span<char> room, engine.Room(stream));
    const size_t count = bytes.copy(room.data(), room.size());
    bytes.remove_prefix(count);
    unflushed_.insert(stream);
    MR_ASSIGN_OR_RETURN(const bool must_wait,
                        engine.Push(stream, count, !bytes.empty(), WallClockMs()));
    const std::scoped_lock lock(mutex_);
    pushes_[stream].is_held_back |= must_wait;
    return absl::OkStatus();
  };
  MR_RETURN_IF_ERROR(TakeRefusal(stream, /*ends=*/false));
  while (!bytes.empty()) {
    MR_RETURN_IF_ERROR(engine_.Update(push_some));
    MR_RETURN_IF_ERROR(TakeRefusal(stream, /*ends=*/false));
  }
  return absl::OkStatus();
}

absl::StatusOr<Json> EngineHost::Flush(runtime::Id stream, bool ends) {
  const auto take_census = [&](runtime::Engine& engine) { return engine.TakeCensus(stream); };
  MR_RETURN_IF_ERROR(Run(take_census).status());
  absl::Status refusal = TakeRefusal(stream, ends);
  if (ends) {
    // Once a push has been refused, a last line may be only the start of one.
    const Splitter::Edge edge = refusal.ok() ? Splitter::Edge::kEnd : Splitter::Edge::kCut;
    const auto end = [&](runtime::Engine& engine) -> absl::StatusOr<runtime::Id> {
      MR_RETURN_IF_ERROR(engine.Flush(stream, edge, WallClockMs()));
      return engine.Release(stream, WallClockMs());
    };
    MR_RETURN_IF_ERROR(Run(end).status());
    MR_RETURN_IF_ERROR(Run(take_census).status());
    refusal.Update(TakeRefusal(stream, ends));
  }
  MR_RETURN_IF_ERROR(refusal);
  return engine_.With([&](const runtime::Engine& engine) -> absl::StatusOr<Json> {
    MR_ASSIGN_OR_RETURN(const runtime::StreamStats stats, engine.Statistics(stream));
    MR_ASSIGN_OR_RETURN(const TableInfo* table, engine.FindTable(stream));
    return stats.ToJson(table->schema);
  });
}

void EngineHost::Close(runtime::Id id) {
  engine_.Start([&](runtime::Engine& engine) { return engine.Close(id); }, nullptr).IgnoreError();
  const std::scoped_lock lock(mutex_);
  pushes_.erase(id);
}

void EngineHost::StartPolling(Poll poll) {
  const std::scoped_lock lock(mutex_);
  new_polls_.push_back(std::move(poll));
  changed_.notify_all();
}

void EngineHost::KeepTime(const std::stop_token& stop) {
  std::vector<Poll> polls;
  while (!stop.stop_requested()) {
    engine_.Update([&](runtime::Engine& engine) {
      for (const runtime::Id stream : std::exchange(unflushed_, {}))
        engine.Flush(stream, Splitter::Edge::kPause, WallClockMs()).IgnoreError();
      engine.TickAll(WallClockMs());
    });
    std::erase_if(polls, [](const Poll& poll) { return poll(); });
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, std::chrono::milliseconds(kTickMs),
                      [&] { return !new_polls_.empty(); });
    std::ranges::move(std::exchange(new_polls_, {}), std::back_inserter(polls));
  }
}

}  // namespace millrace

#include "core/runtime/worker/query_scheduler.h"

#include <algorithm>

namespace millrace::runtime {
namespace {

// A query's state is copied to be merged, and again to be returned.
constexpr uint64_t kCopiesOfState = 3;

// A query may always have this much, and never waits until it has.
constexpr uint64_t kSmallQueryBytes = 4 * kMiB;

}  // namespace

QueryTask& QueryScheduler::TaskOf(Id call) {
  return tasks_.try_emplace(call, call, outbox_).first->second;
}

void QueryScheduler::Cancel(Id call) {
  if (const auto task = tasks_.find(call); task != tasks_.end()) task->second.Cancel();
}

QueryLimits QueryScheduler::LimitsOf(Id call) const {
  if (query_bytes_ == kMaxPartialBytes) return {};
  uint64_t of_others = 0;
  for (const auto& [id, task] : tasks_) of_others += id == call ? 0 : task.MemoryBytes();
  const auto limit = [&](uint64_t room) {
    const uint64_t left = (room - std::min(room, of_others)) / kCopiesOfState;
    return std::min(query_bytes_, std::max(left, kSmallQueryBytes));
  };
  const uint64_t room = query_bytes_ + std::min(budget_.FreeBytes(), UINT64_MAX / 4);
  return {limit(budget_.PartOf(room, outbox_.from)), limit(room)};
}

void QueryScheduler::Step() {
  StepOf(last_scanned_ = NextToScan());
  StepOf(NextToFinish());
}

void QueryScheduler::StepOf(Id call) {
  if (call == 0) return;
  QueryTask& task = tasks_.at(call);
  task.Step(LimitsOf(call));
  if (!task.done()) return;
  if (std::unique_ptr<QueryExecutor> waiting = task.TakeWaiting())
    waiting_[call] = std::move(waiting);
  tasks_.erase(call);
}

std::unique_ptr<QueryExecutor> QueryScheduler::TakeWaiting(Id call) {
  const auto node = waiting_.extract(call);
  return node.empty() ? nullptr : std::move(node.mapped());
}

Id QueryScheduler::NextToFinish() const {
  for (const auto& [call, task] : tasks_) {
    if (task.finishing()) return call;
  }
  return 0;
}

Id QueryScheduler::NextToScan() const {
  Id first = 0;
  bool an_older_is_large = false;
  for (const auto& [call, task] : tasks_) {
    const bool is_large = task.MemoryBytes() > kSmallQueryBytes / 2;
    if (task.scanning() && !(is_large && an_older_is_large)) {
      if (call > last_scanned_) return call;
      if (first == 0) first = call;
    }
    an_older_is_large |= is_large;
  }
  return first;
}

}  // namespace millrace::runtime

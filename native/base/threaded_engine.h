#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "core/runtime/engine.h"

namespace millrace {

// The core's Engine, with a thread for each worker. Any thread may use it.
class ThreadedEngine {
 public:
  using Outcome = absl::StatusOr<runtime::Answer>;

  // Makes one call of the engine, and gives its id.
  using Call = absl::FunctionRef<absl::StatusOr<runtime::Id>(runtime::Engine&)>;

  // Hears each event that is no answer, on any thread, and must not block.
  using Observer = std::function<void(runtime::Event&)>;

  explicit ThreadedEngine(const runtime::EngineOptions& options, Observer observer = nullptr);
  ~ThreadedEngine();

  uint32_t workers() const { return static_cast<uint32_t>(threads_.size()); }

  // Unless this fails, `done` is called once, on any thread, and must not block.
  absl::StatusOr<runtime::Id> Start(Call call, std::function<void(Outcome)> done);

  // Makes a call and waits for it. Meanwhile this thread does the work of the first worker that it
  // concerns, if that is idle: the bytes that it has just read are still in its own core's cache.
  // `started` is called once the call has its place in the engine's order.
  Outcome Run(Call call, absl::FunctionRef<void(runtime::Id)> started = [](runtime::Id) {});

  // For what is no call, such as reading the statistics.
  template <typename Use>
  auto With(Use use) {
    const std::scoped_lock lock(mutex_);
    return use(std::as_const(engine_));
  }

  // For what changes it and is no call, such as a push.
  template <typename Use>
  auto Update(Use use) {
    std::unique_lock lock(mutex_);
    const absl::Cleanup flush = [&] { Flush(std::move(lock), nullptr); };
    return use(engine_);
  }

  void Cancel(runtime::Id call) {
    Update([&](runtime::Engine& engine) { engine.Cancel(call); });
  }

  // Ends the threads. Calls under way are never answered.
  void Stop();

 private:
  class WorkerThread;

  absl::StatusOr<runtime::Id> Begin(Call call, std::function<void(Outcome)> done,
                                    WorkerThread** claimed);
  void Deliver(runtime::Envelope envelope);
  void Flush(std::unique_lock<std::mutex> lock, WorkerThread** claimed);

  Observer observer_;
  std::mutex mutex_;  // Guards the next three.
  bool stopped_ = false;
  runtime::Engine engine_;
  std::map<runtime::Id, std::function<void(Outcome)>> callbacks_;
  std::vector<std::unique_ptr<WorkerThread>> threads_;
};

}  // namespace millrace

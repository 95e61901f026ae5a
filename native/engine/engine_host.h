#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <stop_token>
#include <thread>
#include <vector>

#include "native/base/threaded_engine.h"
#include "native/flow/scope.h"

namespace millrace {

// What an Engine and its handles share: the core's engine, the state of each stream's pushes, and a
// thread that lets time pass. Any thread may use it.
class EngineHost {
 public:
  // It is run at once and then at each tick, on that thread, until it returns true.
  using Poll = std::function<bool()>;

  EngineHost(const runtime::EngineOptions& options, Scope flows);

  // Whatever is under way or comes later fails.
  void Stop();

  // `made` is set to the call's id.
  ThreadedEngine::Outcome Run(ThreadedEngine::Call call, const std::stop_token& stop = {},
                              runtime::Id* made = nullptr);

  absl::Status Push(runtime::Id stream, std::string_view bytes);
  absl::StatusOr<Json> Flush(runtime::Id stream, bool ends);
  void Close(runtime::Id id);
  void StartPolling(Poll poll);

  const Scope& flows() const { return flows_; }

 private:
  struct Pushes {
    bool is_held_back = false;
    absl::Status refusal;
  };

  void Observe(const runtime::Event& event);
  absl::Status TakeRefusal(runtime::Id stream, bool ends);
  void KeepTime(const std::stop_token& stop);

  Scope flows_;
  std::set<runtime::Id> unflushed_;  // The engine's own lock guards it.

  std::mutex mutex_;  // Guards the next three. It is taken after the engine's lock, if with it.
  std::condition_variable_any changed_;
  std::map<runtime::Id, Pushes> pushes_;
  std::vector<Poll> new_polls_;

  ThreadedEngine engine_;
  std::jthread ticker_;
};

}  // namespace millrace

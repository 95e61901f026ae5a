// Asio's coroutines, as the server and its client use them. A task fails by throwing a Failure.

#pragma once

#include <boost/asio/awaitable.hpp>
#include <functional>
#include <list>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "core/base/word.h"
#include "native/base/clock.h"
#include "native/base/failure.h"

namespace millrace {

template <typename T = void>
using Task = boost::asio::awaitable<T>;

// Gives how `task` ended, and does not throw.
Task<absl::Status> Settled(Task<> task);

// Ends a wait, from any thread. It must be called once.
using Resume = std::function<void(absl::Status)>;

// Calls `start`, and goes on, on the caller's own thread, once that has resumed it.
Task<> Await(std::function<void(Resume)> start);

// Likewise for `work`, which may throw, and which `run(job, resume)` has some other thread do.
template <typename Work, typename Run>
Task<std::invoke_result_t<Work>> Delegate(Work work, Run run) {
  if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
    co_await Await([&](Resume resume) { run([&] { work(); }, std::move(resume)); });
  } else {
    std::optional<std::invoke_result_t<Work>> result;
    co_await Await([&](Resume resume) { run([&] { result.emplace(work()); }, std::move(resume)); });
    co_return *std::move(result);
  }
}

// Lets the thread's other tasks run.
Task<> Yield();

Task<> Sleep(double ms);

// Returns false, and sooner, if `stop` is stopped, which must be on this thread.
Task<bool> Elapse(double ms, std::stop_token stop);

// Wakes the tasks of one thread that wait for something to change. It must outlive them.
class AsyncEvent {
 public:
  // Until the next Notify(), or at most `ms`.
  Task<> Wait(double ms = kInfinity);

  void Notify();

 private:
  std::list<std::function<void()>> wakers_;
};

// Tasks that run beside one another on one thread. It must outlive them.
class TaskGroup {
 public:
  explicit TaskGroup(boost::asio::any_io_executor executor) : executor_(std::move(executor)) {}

  void Start(Task<> task);
  size_t size() const { return running_; }

  // Waits for all, and gives the first failure.
  Task<absl::Status> Join();

 private:
  boost::asio::any_io_executor executor_;
  size_t running_ = 0;
  absl::Status failure_;
  AsyncEvent ended_;
};

}  // namespace millrace

#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <functional>
#include <thread>

#include "native/base/task.h"

namespace millrace {

// One thread, which runs what it is given in order. Whatever belongs to one loop needs no lock.
// Any thread may give it work.
class Loop {
 public:
  Loop();
  ~Loop() { Stop(); }

  boost::asio::io_context& context() { return context_; }
  boost::asio::any_io_executor executor() { return context_.get_executor(); }

  void Post(std::function<void()> work);

  // Starts a task that nothing waits for. It must not fail.
  void Spawn(Task<> task);

  // For a task of another loop: has this one do `work`, or run `task`, and waits.
  template <typename Work>
  auto Call(Work work) {
    return Delegate(std::move(work), [this](std::function<void()> job, Resume resume) {
      Post([job = std::move(job), resume = std::move(resume)] { resume(Catching(job)); });
    });
  }
  Task<> Run(Task<> task);

  template <typename T>
  Task<T> Run(Task<T> task) {
    std::optional<T> result;
    co_await Run(Into(std::move(task), result));
    co_return *std::move(result);
  }

  // The same for a thread that is no loop's.
  absl::Status Block(Task<> task);

  // Ends the thread. What has not run by then never does.
  void Stop();

 private:
  template <typename T>
  static Task<> Into(Task<T> task, std::optional<T>& result) {
    result.emplace(co_await std::move(task));
  }

  boost::asio::io_context context_;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> guard_;
  std::thread thread_;
};

}  // namespace millrace

#pragma once

#include <functional>
#include <stop_token>
#include <utility>

#include "native/base/loop.h"

namespace millrace {

// A task that runs in the background of one loop until it is stopped. It must not fail. Any thread
// may start or stop it.
class Job {
 public:
  using Body = std::function<Task<>(std::stop_token)>;

  Job(Loop& loop, Body body) : loop_(loop), body_(std::move(body)) { loop.Spawn(Run()); }
  Job(const Job&) = delete;

  // Returns once it has ended.
  Task<> Stop() { return loop_.Run(StopHere()); }

 private:
  Task<> Run() {
    co_await body_(stop_.get_token());
    has_ended_ = true;
    ended_.Notify();
  }

  Task<> StopHere() {
    stop_.request_stop();
    while (!has_ended_) co_await ended_.Wait();
  }

  Loop& loop_;
  Body body_;
  std::stop_source stop_;
  bool has_ended_ = false;
  AsyncEvent ended_;
};

}  // namespace millrace

#pragma once

#include <cstdint>
#include <deque>
#include <utility>

#include "core/base/json.h"
#include "core/base/limits.h"

namespace millrace::flow {

// Callbacks, or tasks for workers.
struct Load {
  Json ToJson() const { return Json::Object({{"queued", queued}, {"running", running}}); }

  int64_t queued = 0;
  int64_t running = 0;
};

// The last kMaxTraceEvents things that happened under one host.
class Trace {
 public:
  // `event` is an object.
  void Add(Json event) {
    event.Add("scheduler", scheduler.ToJson());
    event.Add("pool", pool.ToJson());
    events_.push_back(std::move(event));
    if (events_.size() <= kMaxTraceEvents) return;
    events_.pop_front();
    ++dropped_;
  }

  Json ToJson() const {
    Json events = Json::Array();
    for (const Json& event : events_) events.Push(event);
    return Json::Object({{"events", std::move(events)}, {"dropped", dropped_}});
  }

  Load scheduler;
  Load pool;

 private:
  std::deque<Json> events_;
  uint64_t dropped_ = 0;
};

}  // namespace millrace::flow

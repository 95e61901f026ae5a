#include "core/protocol/replay_buffer.h"

#include <utility>

#include "core/base/limits.h"

namespace millrace {

const Json& ReplayBuffer::Add(Json event) {
  event.Set("seq", events_.empty() ? 1 : events_.back()["seq"].count() + 1);
  while (events_.size() >= kKeptProgressEvents) events_.pop_front();
  return events_.emplace_back(std::move(event));
}

Json ReplayBuffer::After(uint64_t seq) const {
  Json later = Json::Array();
  for (const Json& event : events_) {
    if (event["seq"].count() > seq) later.Push(event);
  }
  return later;
}

bool IsTerminal(const Json& event) {
  const std::string& type = event["type"].text();
  return type == "done" || type == "failed" || type == "cancelled";
}

}  // namespace millrace

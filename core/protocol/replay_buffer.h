#pragma once

#include <cstdint>
#include <deque>

#include "core/base/json.h"

namespace millrace {

// The last kKeptProgressEvents of one command. Each command has its own, so no other can crowd
// them out.
class ReplayBuffer {
 public:
  // `saved` is null, or from ToJson().
  explicit ReplayBuffer(const Json& saved) : events_(saved.items().begin(), saved.items().end()) {}

  Json ToJson() const { return After(0); }

  // `event` is an object. Returns it with its `seq`, which counts from 1.
  const Json& Add(Json event);

  // An array of those kept that came after `seq`.
  Json After(uint64_t seq) const;

 private:
  std::deque<Json> events_;
};

// Whether a progress event is a command's last.
bool IsTerminal(const Json& event);

}  // namespace millrace

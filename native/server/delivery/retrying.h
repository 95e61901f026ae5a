#pragma once

#include <functional>
#include <stop_token>

#include "native/base/loop.h"

namespace millrace {

// Runs `attempt` until it is stopped, with a growing wait after each failure. Nothing that waits to
// be delivered may be given up, so even a refusal is tried again.
Task<> KeepTrying(Loop& loop, std::stop_token stop, std::function<Task<>(std::stop_token)> attempt,
                  std::function<void(const absl::Status&)> failed);

}  // namespace millrace

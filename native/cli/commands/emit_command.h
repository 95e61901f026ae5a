#pragma once

#include <string>
#include <vector>

#include "native/cli/commands/commands.h"

namespace millrace {

// The arguments of `millrace emit`, beside those that it shares with `query`.
struct EmitOptions {
  std::string listen;
  double rate = 0;  // Rows a second, or 0 for flat out.
  size_t wait_for = 1;
  std::vector<std::string> origins;
};

// Prints {"listening":ADDRESS} once it is, and returns when the source has been sent.
ExitStatus RunEmitCommand(const QueryOptions& query, const EmitOptions& options);

}  // namespace millrace

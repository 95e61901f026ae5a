#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/runtime/stream_metrics.h"
#include "native/cli/exit_status.h"
#include "native/cli/input/address.h"

namespace millrace {

// Everything that a run skipped, for standard error.
struct Summary {
  struct Example {
    size_t source = 0;
    Sample sample;
  };

  // What --strict refuses.
  bool has_bad_input() const;

  // Lines of plain text; none if nothing was skipped but one header a source.
  std::vector<std::string> Describe(std::span<const Address> addresses) const;

  // Tells those lines, unless all went well and `--quiet` was given.
  ExitStatus Conclude(const QueryOptions& options, std::span<const Address> addresses) const;

  std::vector<std::string> columns;
  StreamMetrics metrics;
  std::vector<Example> examples;
};

}  // namespace millrace

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/engine/report.h"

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
  std::vector<std::string> Describe(std::span<const std::string> addresses) const;

  Counters counters;
  std::vector<std::string> columns;
  std::vector<uint64_t> bad_values;
  std::vector<Example> examples;
};

}  // namespace millrace

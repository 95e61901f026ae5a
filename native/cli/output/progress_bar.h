#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <thread>

#include "native/cli/input/input.h"

namespace millrace {

// If standard error is a terminal and the reading takes a while, shows there how far it has come.
// It is wiped when this goes.
class ProgressBar {
 public:
  ProgressBar(const Input& input, std::optional<uint64_t> total_bytes);

 private:
  std::jthread thread_;
};

}  // namespace millrace

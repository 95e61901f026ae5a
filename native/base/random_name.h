#pragma once

#include <random>
#include <string>

#include "absl/strings/str_cat.h"

namespace millrace {

// Sixteen hexadecimal digits that no other call or process will give.
inline std::string RandomName() {
  std::random_device random;
  return absl::StrCat(absl::Hex(random(), absl::kZeroPad8), absl::Hex(random(), absl::kZeroPad8));
}

}  // namespace millrace

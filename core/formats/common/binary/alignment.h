#pragma once

#include <cstddef>

namespace millrace {

// A frame starts each of its sections at a multiple of this.
inline constexpr size_t kSectionAlignment = 8;

inline size_t PaddingAfter(size_t bytes) { return (0 - bytes) % kSectionAlignment; }

}  // namespace millrace

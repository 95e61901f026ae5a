#pragma once

#include <cstdint>

namespace millrace {

using Int128 = __int128;
using UInt128 = unsigned __int128;

inline bool FitsInt64(Int128 value) { return value == static_cast<int64_t>(value); }

}  // namespace millrace

#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/status.h"
#include "core/base/wire.h"
#include "core/vector/record_batch.h"

namespace millrace {

// The finished answer of a query or a window.
struct Result {
  Schema schema;
  RecordBatch frame;
  size_t groups = 0;  // Before any limit.
};

// Starts every partial result. Raise it whenever a state's bytes change.
inline constexpr uint8_t kPartialVersion = 1;

inline WireWriter StartPartial() {
  WireWriter out;
  out.Put(kPartialVersion);
  return out;
}

// Runs `read(reader)` over a partial result, which it must consume exactly.
template <typename Read>
absl::Status ReadPartial(std::string_view partial, Read read) {
  WireReader in(partial);
  if (in.Get<uint8_t>() != kPartialVersion)
    return BadInput("a partial result is from another version of Millrace");
  read(in);
  return in.ok() && in.done() ? absl::OkStatus() : BadInput("a partial result is damaged");
}

}  // namespace millrace

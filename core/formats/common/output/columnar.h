// What Arrow and Parquet write alike.

#pragma once

#include <cmath>

#include "core/base/time/calendar.h"
#include "core/vector/record_batch.h"
#include "core/vector/schema.h"

namespace millrace {

// A hugeint is written as a decimal of 128 bits, which has this many digits.
inline constexpr int kDecimalDigits = 38;

// A date is written in microseconds, since it can have a fraction of a millisecond.
inline int64_t Microseconds(double ms) {
  const double whole = std::floor(ms);
  return (static_cast<int64_t>(whole) * 1000) + MicrosecondsOf(ms - whole);
}

// Fails for a value that neither of those can hold. `format` is for the message.
absl::Status CheckFitsColumnar(const Schema& schema, const RecordBatch& rows,
                               std::string_view format);

}  // namespace millrace

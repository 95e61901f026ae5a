#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/text/number_text.h"

namespace millrace {

// What a number comes to in an integer column. Nothing is rounded.
struct ExactInteger {
  enum class State : uint8_t { kPresent, kMissing, kFraction, kOutOfRange };

  // NaN is missing.
  static ExactInteger FromFloat(double number);

  // `number` is text that ParseNumber() reads, and `shift` is as it is there.
  static ExactInteger FromText(std::string_view number, int shift = 0);

  bool present() const { return state == State::kPresent; }
  bool bad() const { return state > State::kMissing; }

  // Why it is bad, with the remedy.
  std::string_view reason() const;

  State state = State::kMissing;
  int64_t value = 0;  // 0 unless it is present.
};

// Likewise of 128 bits, or nothing.
std::optional<Int128> ExactHugeInteger(std::string_view number);

}  // namespace millrace

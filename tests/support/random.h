#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "core/base/hash.h"

namespace millrace {

// A seeded source of choices that is the same with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Bits() { return Mix(state_ += kGoldenRatio); }
  size_t Below(size_t count) { return Bits() % count; }
  bool OneIn(size_t count) { return Below(count) == 0; }
  double Fraction() { return static_cast<double>(Bits() >> 11) / 0x1p53; }

  std::string Pick(std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[Below(choices.size())]);
  }

  std::string Of(std::string_view alphabet, size_t length) {
    std::string text;
    while (text.size() < length) text += alphabet[Below(alphabet.size())];
    return text;
  }

  // Replaces, removes or inserts one byte.
  void Mutate(std::string& text, std::string_view alphabet) {
    text.replace(Below(text.size() + 1), Below(2), Of(alphabet, Below(2)));
  }

 private:
  uint64_t state_;
};

}  // namespace millrace

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/base/limits.h"

namespace millrace {

// A set of the rows of one batch: bit i stands for row i.
struct Mask {
  static constexpr size_t kWords = kBatchRows / 64;

  // The rows from `begin` up to, but not including, `end`.
  static Mask Range(size_t begin, size_t end) {
    Mask mask;
    for (size_t word = begin / 64; word * 64 < end; ++word) {
      mask.words[word] = ~uint64_t{0};
    }
    if (begin % 64 != 0) mask.words[begin / 64] &= ~uint64_t{0} << (begin % 64);
    if (end % 64 != 0) mask.words[end / 64] &= ~(~uint64_t{0} << (end % 64));
    return mask;
  }

  static Mask All(size_t rows) { return Range(0, rows); }

  // The rows below `rows` for which `test(row)` holds. Flags let the compiler vectorise the tests,
  // and one multiplication then gathers eight of them.
  template <typename Test>
  static Mask Where(size_t rows, Test test) {
    Mask mask;
    for (size_t base = 0; base < rows; base += 64) {
      std::array<uint8_t, 64> flags{};
      const size_t count = std::min<size_t>(64, rows - base);
      for (size_t bit = 0; bit < count; ++bit) flags[bit] = static_cast<bool>(test(base + bit));
      const auto eights = std::bit_cast<std::array<uint64_t, 8>>(flags);
      for (size_t i = 0; i < eights.size(); ++i)
        mask.words[base / 64] |= ((eights[i] * 0x0102040810204080) >> 56) << (8 * i);
    }
    return mask;
  }

  bool Has(size_t row) const { return (words[row / 64] >> (row % 64)) & 1; }
  void Add(size_t row) { words[row / 64] |= uint64_t{1} << (row % 64); }
  void Remove(size_t row) { words[row / 64] &= ~(uint64_t{1} << (row % 64)); }

  size_t Count() const {
    size_t count = 0;
    for (const uint64_t word : words) count += std::popcount(word);
    return count;
  }

  bool Empty() const {
    return std::ranges::all_of(words, [](uint64_t word) { return word == 0; });
  }

  // It must not be empty.
  size_t First() const {
    size_t index = 0;
    while (words[index] == 0) ++index;
    return (index * 64) + std::countr_zero(words[index]);
  }

  // Calls `visit(row)` in rising order. It may remove the row it is given. A visit of only a few
  // instructions gains from `kUnroll`.
  template <size_t kUnroll = 1, typename Visit>
  void ForEach(Visit visit) const {
    for (size_t index = 0; index < kWords; ++index) {
      if (words[index] == ~uint64_t{0}) {
        for (size_t row = index * 64; row < (index + 1) * 64; row += kUnroll) {
          [&]<size_t... kSteps>(std::index_sequence<kSteps...>) {
            (visit(row + kSteps), ...);
          }(std::make_index_sequence<kUnroll>());
        }
        continue;
      }
      for (uint64_t word = words[index]; word != 0; word &= word - 1) {
        visit((index * 64) + std::countr_zero(word));
      }
    }
  }

  Mask& operator&=(const Mask& other) {
    for (size_t i = 0; i < kWords; ++i) words[i] &= other.words[i];
    return *this;
  }

  Mask& operator|=(const Mask& other) {
    for (size_t i = 0; i < kWords; ++i) words[i] |= other.words[i];
    return *this;
  }

  Mask& operator^=(const Mask& other) {
    for (size_t i = 0; i < kWords; ++i) words[i] ^= other.words[i];
    return *this;
  }

  friend Mask operator&(Mask a, const Mask& b) { return a &= b; }
  friend Mask operator|(Mask a, const Mask& b) { return a |= b; }
  friend Mask operator^(Mask a, const Mask& b) { return a ^= b; }
  friend bool operator==(const Mask&, const Mask&) = default;

  std::array<uint64_t, kWords> words{};
};

}  // namespace millrace

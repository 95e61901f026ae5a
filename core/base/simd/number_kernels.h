// Passes over one batch of float64 values, on the widest vectors that the
// processor has. Results do not depend on that width.

#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>

#include "core/base/mask.h"
#include "core/base/word.h"

namespace millrace {

enum class Comparison : uint8_t { kLess, kLessOrEqual, kEqual, kGreaterOrEqual, kGreater };

inline bool Holds(Comparison comparison, std::strong_ordering order) {
  if (order == 0) return comparison != Comparison::kLess && comparison != Comparison::kGreater;
  return order < 0 ? comparison < Comparison::kEqual : comparison > Comparison::kEqual;
}

// The rows where the comparison holds. It never does for a missing value.
Mask Compare(Comparison comparison, std::span<const double> left, const double* right);
Mask Compare(Comparison comparison, std::span<const double> left, double right);

inline Mask Present(std::span<const double> values) {
  return Compare(Comparison::kEqual, values, values.data());
}

// The least and greatest of some values. With none, min is above max.
struct Bounds {
  bool empty() const { return min > max; }

  // Ignores a missing value.
  void Include(double value) {
    min = std::min(min, value);
    max = std::max(max, value);
  }

  void Include(const Bounds& other) {
    min = std::min(min, other.min);
    max = std::max(max, other.max);
  }

  double min = kInfinity;
  double max = -kInfinity;
};

// Of the values that are present among `rows`.
Bounds FindBounds(std::span<const double> values, const Mask& rows);

// Writes each value plus one, or 0 if it is missing, and returns a number as wide as the widest of
// those. Gives nothing unless all are whole, from 0 to 2^31. `out` needs room for a full batch.
std::optional<uint32_t> ToSmallIntegers(std::span<const double> values, uint32_t* out);

// A sum is kept as this many partial sums on every target, so that all of them
// round alike.
inline constexpr size_t kSumLanes = 8;
using SumLanes = std::array<double, kSumLanes>;

// Adds values[i] to lanes[i % kSumLanes] for each i in `rows`.
void AddToLanes(std::span<const double> values, const Mask& rows, SumLanes& lanes);

}  // namespace millrace

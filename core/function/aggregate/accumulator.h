// The running state of one aggregate, for every group of a result.

#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/base/wire.h"
#include "core/vector/column.h"

namespace millrace {

// What is kept. Several aggregates may read one state: sum(x) and mean(x) do.
enum class StateKind : uint8_t {
  kRowCount,
  kPresentCount,
  kTrueCount,
  kSum,
  kBounds,
  kStringBounds,
  kMoments,
  kFirst,
  kLast,
  kDistinctValues,
  kDistinctSketch,
  kQuantileSketch,
  kSumAndRowCount,
};

// Which figure to take from a state that can give several.
struct Reading {
  enum class Figure : uint8_t { kOnly, kMean, kMin, kMax, kRows };

  Figure figure = Figure::kOnly;
  double quantile = 0;
};

// An aggregate's arguments over one batch.
struct AggregateInput {
  Batch batch;
  Vector values;
  const double* order = nullptr;           // For first and last, if they have one.
  const uint64_t* label_hashes = nullptr;  // For a distinct sketch of strings.
};

class Accumulator {
 public:
  // Without `keyed` there is at most one group, which allows whole-batch kernels.
  static std::unique_ptr<Accumulator> Create(StateKind kind, bool keyed);

  virtual ~Accumulator() = default;

  // Whether a state is a few numbers, with nothing on the heap.
  virtual bool has_small_states() const = 0;

  // Only ever adds groups, which start empty.
  virtual void Resize(size_t groups) = 0;

  // Adds each of `rows` to `groups[row]`, or to group 0 if that is null.
  virtual void Add(const AggregateInput& input, const Mask& rows, const uint32_t* groups) = 0;

  // Merges group i of `other`, which was created alike, into `targets[i]`.
  virtual void Merge(const Accumulator& other, std::span<const uint32_t> targets) = 0;

  // Appends a value for each group.
  virtual void Read(const Reading& reading, Column& out) const = 0;

  virtual size_t MemoryBytes() const = 0;
  virtual void Save(WireWriter& out) const = 0;
  virtual void Load(WireReader& in, size_t groups) = 0;
};

}  // namespace millrace

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "core/base/wire.h"
#include "core/planner/catalog.h"
#include "core/vector/column.h"

namespace millrace {

// A state's arguments over one batch.
struct AggregateInput {
  Batch batch;
  Vector values;
  Vector order;  // The second argument. In a window that has none, the time of arrival.
  const uint64_t* label_hashes = nullptr;  // If the StateType asks, and `values` are strings.
};

// The running state of one aggregate, for every group of a result.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Whether a state is a few numbers, with nothing on the heap.
  virtual bool has_small_states() const = 0;

  // Only ever adds groups, which start empty.
  virtual void Resize(size_t groups) = 0;

  // Adds each of `rows` to `groups[row]`, or to group 0 if that is null.
  virtual void Add(const AggregateInput& input, const Mask& rows, const uint32_t* groups) = 0;

  // Merges group i of `other`, which was created alike, into `targets[i]`, unless that is kNowhere.
  static constexpr uint32_t kNowhere = UINT32_MAX;
  virtual void Merge(const Accumulator& other, std::span<const uint32_t> targets) = 0;

  // Appends a value for each group.
  virtual void Read(const Finalizer& finalizer, Column& out) const = 0;

  // The same for single groups, as a frame that slides needs. It must have been created `keyed`.
  virtual void AddRow(const AggregateInput& input, size_t row, uint32_t group) = 0;
  virtual void MergeGroup(uint32_t from, uint32_t to) = 0;
  virtual void ReadGroup(const Finalizer& finalizer, uint32_t group, Column& out) const = 0;
  virtual void ClearGroup(uint32_t group) = 0;

  virtual size_t MemoryBytes() const = 0;

  // Writes the states of the groups `chosen`, in that order.
  virtual void Save(std::span<const uint32_t> chosen, WireWriter& out) const = 0;

  // Fills an empty one from the bytes of that version of its StateType.
  virtual void Load(WireReader& in, size_t groups, uint8_t version) = 0;
};

struct StateType {
  // Both are stored beside the state. If its bytes change, so must its version, and it must
  // still load the older ones.
  std::string_view tag;
  uint8_t version = 1;
  // Without `keyed` there is at most one group, which allows whole-batch kernels.
  std::unique_ptr<Accumulator> (*create)(bool keyed) = nullptr;
  bool hashes_labels = false;
  bool grows = false;  // With the rows that it has had, so that copying one is costly.
};

// Some aggregates, and the states that they bind to.
struct AggregateFamily {
  std::span<const AggregateSignature> functions;
  std::span<const StateType> states;
};

}  // namespace millrace

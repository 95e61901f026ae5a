#pragma once

#include <deque>
#include <optional>

#include "core/flow/node.h"
#include "core/flow/plan.h"

namespace millrace::flow {

// Items that were pushed and not yet taken, and then how their source ended.
class Buffer {
 public:
  Buffer(MachineState& machine, const BufferSpec& spec) : machine_(machine), spec_(spec) {}

  const BufferSpec& spec() const { return spec_; }
  size_t size() const { return items_.size(); }
  bool full() const { return items_.size() >= spec_.capacity + awaited_; }
  const std::optional<Ending>& ending() const { return ending_; }

  // Applies the policy, and returns whether the item was taken. With kBlock, a full one just
  // refuses.
  bool Add(Value item);

  // The first ending stands.
  void End(Ending ending) {
    if (!ending_) ending_ = std::move(ending);
  }

  // An item that its reader is already waiting for takes no room.
  void Await(bool awaited) { awaited_ = awaited; }

  // It must not be empty.
  Value Take();

  void Clear() { items_.clear(); }

  uint64_t dropped = 0;
  uint64_t dropped_for_earlier_readers = 0;

 private:
  MachineState& machine_;
  BufferSpec spec_;
  std::deque<Value> items_;
  std::optional<Ending> ending_;
  bool awaited_ = false;
};

}  // namespace millrace::flow

#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/flow/protocol.h"

namespace millrace::flow {

class MachineState;

// The machine's record of one slot.
struct Cell {
  MachineState* machine = nullptr;
  Slot slot = 0;
  uint32_t references = 0;
  bool to_release = false;

  absl::Status error;  // Until the driver has been told to make it.
};

// A counted reference to a value or error that the driver holds.
class Value {
 public:
  Value() = default;
  explicit Value(Cell* cell) : cell_(cell) {
    if (cell_ != nullptr) ++cell_->references;
  }
  Value(const Value& other) : Value(other.cell_) {}
  Value(Value&& other) noexcept : cell_(std::exchange(other.cell_, nullptr)) {}
  Value& operator=(Value other) noexcept {
    std::swap(cell_, other.cell_);
    return *this;
  }
  inline ~Value();

  explicit operator bool() const { return cell_ != nullptr; }
  Cell* operator->() const { return cell_; }
  Slot slot() const { return cell_ != nullptr ? cell_->slot : 0; }

 private:
  Cell* cell_ = nullptr;
};

// A value on its way through one flow.
struct Item {
  Value value;
  bool ends_chunk = false;
  double index = 0;
};

// Something that gives commands and takes events: a subject, or one step of a flow.
class Part {
 public:
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  virtual ~Part() = default;

  Id id() const { return id_; }

  // As Machine::Tell().
  virtual Slot On(const Event& /*event*/) { return 0; }

  // Called as one of its commands reaches the head of the queue. Returns whether it still stands.
  virtual bool Confirm(const Command& command) { return command.op != Op::kWake; }

 protected:
  // A subject, which has its id once the machine has adopted it.
  explicit Part(MachineState& machine) : machine_(machine) {}
  Part(MachineState& machine, Id flow, uint32_t step) : machine_(machine), id_(flow), step_(step) {}

  inline void Post(Op op, Value value = {}, uint32_t job = 0, double number = 0);

  // Replaces any that is set.
  void SetTimer(double ms);
  void ClearTimer();

  // Whether `event` is the timer now set, which it then no longer is.
  bool TakeTimer(const Event& event);

  MachineState& machine_;

 private:
  friend class MachineState;

  Id id_ = 0;
  uint32_t step_ = kWhole;
  bool timer_set_ = false;
  uint32_t timer_serial_ = 0;
};

// What all the parts share: the subjects, the slots, and the queue of commands.
//
// Parts call each other directly, and go through the queue wherever they would
// otherwise turn a call around. So the stack does not grow with the number of items.
class MachineState {
 public:
  MachineState() : queue_(64), subjects_(1) {}
  MachineState(const MachineState&) = delete;
  MachineState& operator=(const MachineState&) = delete;

  // The board keeps it until its kSettle has been given.
  template <typename Subject, typename... Arguments>
  std::shared_ptr<Subject> Adopt(Arguments&&... arguments) {
    auto subject = std::make_shared<Subject>(*this, std::forward<Arguments>(arguments)...);
    Enrol(subject);
    return subject;
  }

  // Null if there is none.
  const std::shared_ptr<Part>& Find(Id id) const {
    return subjects_[id < subjects_.size() ? id : 0];
  }

  // An empty slot, for the driver to fill.
  Value NewValue() {
    if (free_cells_.empty()) AddCell();
    Cell* cell = free_cells_.back();
    free_cells_.pop_back();
    return Value(cell);
  }

  // These are filled by commands that come before any use of them.
  Value NewError(absl::Status error);
  Item NewList(Part& maker, const std::deque<Item>& members);

  // A part that stands for several steps names one by its `stage`.
  void Post(Part* part, Op op, Value value, uint32_t job = 0, double number = 0,
            uint32_t stage = 0) {
    if (tail_ - head_ == queue_.size()) GrowQueue();
    Queued& queued = queue_[tail_++ & (queue_.size() - 1)];
    queued.part = part;
    queued.op = op;
    queued.job = job;
    queued.stage = stage;
    queued.number = number;
    queued.value = std::move(value);
  }

  // As Machine::Next() and Machine::error().
  const Command& Next();
  const Command& command() const { return command_; }
  const absl::Status& error() const { return error_; }

  bool idle() const { return head_ == tail_; }

  // Rises whenever the commands run out. What happens within one turn is simultaneous.
  uint64_t turn() const { return turn_; }

  size_t live_subjects() const { return subjects_.size() - 1 - free_ids_.size(); }
  size_t live_slots() const { return cells_.size() - free_cells_.size(); }

 private:
  friend class Value;

  struct Queued {
    Part* part = nullptr;
    Op op = Op::kIdle;
    uint32_t job = 0;
    uint32_t stage = 0;
    double number = 0;
    Value value;
  };

  // A busy flow uses one slot over and over, so the driver is told to forget it only at a lull.
  void Free(Cell* cell) {
    free_cells_.push_back(cell);
    if (!std::exchange(cell->to_release, true)) to_release_.push_back(cell);
  }

  void Enrol(std::shared_ptr<Part> subject);
  void AddCell();
  void GrowQueue();
  void ListMembers();
  void Retire();

  // First, so that they outlast every Value.
  std::deque<Cell> cells_;
  std::vector<Cell*> free_cells_;
  std::vector<Cell*> to_release_;

  std::vector<Queued> queue_;  // A ring, of a power of two.
  uint64_t head_ = 0;
  uint64_t tail_ = 0;
  uint64_t turn_ = 0;
  std::deque<Value> ungathered_;  // The members of the lists in the queue.

  // The last command, and what it refers to.
  Command command_;
  absl::Status error_;
  std::vector<Slot> members_;

  std::vector<std::shared_ptr<Part>> subjects_;
  std::vector<Id> free_ids_;
};

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out.
inline Value::~Value() {
  if (cell_ != nullptr && --cell_->references == 0) cell_->machine->Free(cell_);
}

inline void Part::Post(Op op, Value value, uint32_t job, double number) {
  machine_.Post(this, op, std::move(value), job, number);
}

}  // namespace millrace::flow

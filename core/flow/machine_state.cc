#include "core/flow/machine_state.h"

#include "absl/base/optimization.h"

namespace millrace::flow {

void Part::SetTimer(double ms) {
  timer_set_ = true;
  timer_serial_ = (timer_serial_ + 1) & kWhole;
  Post(Op::kSetTimer, {}, timer_serial_, ms);
}

void Part::ClearTimer() {
  if (std::exchange(timer_set_, false)) Post(Op::kClearTimer);
}

bool Part::TakeTimer(const Event& event) {
  return event.what == EventKind::kTimer && event.job == timer_serial_ &&
         std::exchange(timer_set_, false);
}

void MachineState::Enrol(std::shared_ptr<Part> subject) {
  if (free_ids_.empty()) {
    free_ids_.push_back(static_cast<Id>(subjects_.size()));
    subjects_.emplace_back();
  }
  const Id id = subject->id_ = free_ids_.back();
  free_ids_.pop_back();
  subjects_[id] = std::move(subject);
}

void MachineState::AddCell() {
  cells_.push_back({.machine = this, .slot = static_cast<Slot>(cells_.size() + 1)});
  free_cells_.push_back(&cells_.back());
}

void MachineState::GrowQueue() {
  std::vector<Queued> grown(2 * queue_.size());
  for (uint64_t i = head_; i != tail_; ++i)
    grown[i & (grown.size() - 1)] = std::move(queue_[i & (queue_.size() - 1)]);
  queue_ = std::move(grown);
}

Value MachineState::NewError(absl::Status error) {
  Value value = NewValue();
  value->error = std::move(error);
  Post(nullptr, Op::kMakeError, value);
  return value;
}

Item MachineState::NewList(Part& maker, const std::deque<Item>& members) {
  Item list = {.value = NewValue(), .index = members.back().index};
  for (const Item& member : members) ungathered_.push_back(member.value);
  Post(&maker, Op::kGather, list.value, static_cast<uint32_t>(members.size()));
  return list;
}

// A slot that the command names may be free by the time the driver reads it. That is safe,
// since the driver reads it before it does anything else.
const Command& MachineState::Next() {
  if (ABSL_PREDICT_FALSE(command_.op == Op::kSettle)) Retire();
  while (!idle()) {
    Queued& queued = queue_[head_++ & (queue_.size() - 1)];
    const Value value = std::move(queued.value);
    Part* const part = queued.part;
    command_.op = queued.op;
    command_.job = queued.job;
    command_.number = queued.number;
    command_.slot = value.slot();
    if (ABSL_PREDICT_FALSE(part == nullptr)) {
      error_ = std::exchange(value->error, absl::OkStatus());
      command_.subject = 0;
      return command_;
    }
    command_.subject = part->id_;
    command_.step = part->step_ + queued.stage;
    if (ABSL_PREDICT_FALSE(command_.op == Op::kGather)) ListMembers();
    if (part->Confirm(command_)) return command_;
  }

  ++turn_;
  command_ = {};
  while (!to_release_.empty() && command_.op == Op::kIdle) {
    Cell* const cell = to_release_.back();
    to_release_.pop_back();
    cell->to_release = false;
    if (cell->references == 0) command_ = {.op = Op::kRelease, .slot = cell->slot};
  }
  return command_;
}

void MachineState::ListMembers() {
  members_.clear();
  for (; members_.size() < command_.job; ungathered_.pop_front())
    members_.push_back(ungathered_.front().slot());
  command_.members = members_.data();
}

void MachineState::Retire() {
  subjects_[command_.subject] = nullptr;
  free_ids_.push_back(command_.subject);
}

}  // namespace millrace::flow

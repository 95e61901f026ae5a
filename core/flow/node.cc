#include "core/flow/node.h"

#include <utility>

#include "core/flow/run.h"

namespace millrace::flow {

Node::Node(Run& run, uint32_t step) : Part(run.machine(), run.id(), step), run_(run) {}

void Node::Close() {
  if (Stop()) CloseInputs();
}

bool Node::Stop() {
  if (std::exchange(closed_, true)) return false;
  ClearTimer();
  OnClose();
  return true;
}

void Node::CloseInputs() {
  for (std::vector<Node*> waiting(inputs_.rbegin(), inputs_.rend()); !waiting.empty();) {
    Node& node = *waiting.back();
    waiting.pop_back();
    if (node.Stop()) waiting.insert(waiting.end(), node.inputs_.rbegin(), node.inputs_.rend());
  }
}

void Node::End(Ending ending) {
  Close();
  next_->Finish(place_, std::move(ending));
}

void Barrier::Request() {
  wanted_ = true;
  !ready_.empty() || ending_ ? Post(Op::kWake) : OnDemand();
}

bool Barrier::Confirm(const Command& command) {
  if (command.op != Op::kWake) return true;
  if (closed_ || !wanted_) return false;
  if (!ready_.empty()) {
    Item item = std::move(ready_.front());
    ready_.pop_front();
    wanted_ = false;
    Emit(std::move(item));
  } else if (ending_) {
    End(*ending_);
  }
  return false;
}

void Barrier::Pull() {
  if (closed_ || input_done_ || std::exchange(pulling_, true)) return;
  inputs_.front()->Request();
}

void Barrier::Push(Item&& item) {
  if (!wanted_ || !ready_.empty()) return ready_.push_back(std::move(item));
  wanted_ = false;
  Emit(std::move(item));
}

void Barrier::Conclude(Ending ending) {
  if (closed_ || ending_) return;
  input_done_ = true;
  ending_ = std::move(ending);
  ClearTimer();
  Discard();
  CloseInputs();
  if (wanted_) Post(Op::kWake);
}

void Barrier::Receive(size_t /*input*/, Item&& item) {
  pulling_ = false;
  OnItem(std::move(item));
}

void Barrier::Finish(size_t /*input*/, Ending&& ending) {
  input_done_ = true;
  OnEnd(std::move(ending));
}

void Barrier::DiscardReady() {
  run_.counts.discarded += ready_.size();
  ready_.clear();
}

void Barrier::OnClose() {
  DiscardReady();
  ending_.reset();
  Discard();
}

}  // namespace millrace::flow

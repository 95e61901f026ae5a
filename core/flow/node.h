#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "core/flow/machine_state.h"

namespace millrace::flow {

class Run;

// How an input ended: kEnded, kFailed with its error, or kUndecided.
struct Ending {
  bool normal() const { return reason == Reason::kEnded; }

  Reason reason = Reason::kEnded;
  Value error;
};

// One link of a running flow. Demand goes up, one item at a time; each Request() is answered
// by one Receive() or Finish() on the way down, but never from inside that Request().
class Node : public Part {
 public:
  void Attach(Node& input) {
    input.next_ = this;
    input.place_ = inputs_.size();
    inputs_.push_back(&input);
  }

  virtual void Request() = 0;

  // Stops it and all above it. It gives no answer afterwards.
  void Close();

  // Items that it holds, and that have not been delivered.
  virtual size_t buffered() const { return 0; }

 protected:
  Node(Run& run, uint32_t step);

  // `input` is a place among those attached.
  virtual void Receive(size_t /*input*/, Item&& /*item*/) {}
  virtual void Finish(size_t /*input*/, Ending&& /*ending*/) {}

  // Lets go of timers and items.
  virtual void OnClose() {}

  // Either may call back into Request() or Close().
  void Emit(Item&& item) { next_->Receive(place_, std::move(item)); }
  void End(Ending ending);

  void CloseInputs();
  Ending Failure(absl::Status error) {
    return {Reason::kFailed, machine_.NewError(std::move(error))};
  }

  Run& run_;
  std::vector<Node*> inputs_;
  bool closed_ = false;

 private:
  // Closes it alone. Returns false if it was closed already.
  bool Stop();

  Node* next_ = nullptr;
  size_t place_ = 0;
};

// A barrier with one input. It keeps what is ready until that is wanted, and its ending until last.
class Barrier : public Node {
 public:
  void Request() final;
  bool Confirm(const Command& command) override;
  size_t buffered() const override { return ready_.size(); }

 protected:
  using Node::Node;

  // An item is wanted, and none is ready.
  virtual void OnDemand() { Pull(); }
  virtual void OnItem(Item&& item) = 0;
  virtual void OnEnd(Ending ending) { Conclude(std::move(ending)); }
  virtual void Discard() {}

  // Asks the input for an item, unless it has been asked or has no more.
  void Pull();

  void Push(Item&& item);
  void DiscardReady();

  // Takes no more input, and ends after what is ready.
  void Conclude(Ending ending);

  std::deque<Item> ready_;
  bool wanted_ = false;

 private:
  void Receive(size_t input, Item&& item) final;
  void Finish(size_t input, Ending&& ending) final;
  void OnClose() final;

  bool pulling_ = false;
  bool input_done_ = false;
  std::optional<Ending> ending_;
};

}  // namespace millrace::flow

#pragma once

#include <list>
#include <utility>
#include <vector>

#include "core/flow/machine_state.h"

namespace millrace::flow {

class Scope;

// Why something is being cancelled. Simply being closed has no error.
struct Cause {
  Reason reason = Reason::kClosed;
  Value error;
};

// A subject that sits on a scope's stack. A scope that closes cancels all of its own,
// and then undoes them one at a time from the top. Each must end with Settle().
class Owned : public Part {
 public:
  // Do no new work. It must not settle yet.
  virtual void Cancel(const Cause& /*cause*/) {}

  // Clean up. It may be called again.
  virtual void Undo() = 0;

  // The grace period is over: settle now, having at least started the cleanup.
  virtual void Abandon() { Undo(); }

  void Join(Scope& owner);

  // Keeps the first few, and passes them to an owner that is closing.
  void NoteCleanupError(const Value& error);
  const std::vector<Value>& cleanup_errors() const { return cleanup_errors_; }

 protected:
  using Part::Part;

  bool settled() const { return settled_; }

  // Leaves its owners. It gives no command after this.
  void Settle(Value error = {}, Reason reason = Reason::kEnded);

 private:
  // A flow has several if it takes sources from other scopes.
  std::vector<std::pair<Scope*, std::list<Owned*>::iterator>> places_;
  std::vector<Value> cleanup_errors_;
  bool settled_ = false;
};

// An inverse that the driver holds.
class Deferred final : public Owned {
 public:
  explicit Deferred(MachineState& machine) : Owned(machine) {}

  void Undo() override;
  void Abandon() override;
  Slot On(const Event& event) override;

 private:
  bool started_ = false;
};

}  // namespace millrace::flow

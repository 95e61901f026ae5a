#pragma once

#include "core/base/json.h"
#include "core/flow/machine_state.h"

namespace millrace::flow {

// Every rule of flows, as a state machine with no I/O, clock or values of its own. A driver
// tells it what has happened, and then does what it says until it is idle.
//
// The machine is never on the stack while a user's code runs, so that code may call it
// freely. One thread may use it at a time. It trusts its driver's ids.
class Machine {
 public:
  // Gives a slot to fill, for an event that carries a value.
  Slot Tell(const Event& event) {
    Part* const subject = machine_.Find(event.subject).get();
    return subject != nullptr ? subject->On(event) : 0;
  }

  // Good until the next call of any method. The slots that it names must be read before then.
  const Command& Next() { return machine_.Next(); }

  // Where Next() puts each.
  const Command& command() const { return machine_.command(); }

  // Of the last kMakeError.
  const absl::Status& error() const { return machine_.error(); }

  // For all that is rare, or that a user can get wrong. machine.cc lists the requests.
  absl::StatusOr<Json> Ask(const Json& request);

 private:
  MachineState machine_;
};

}  // namespace millrace::flow

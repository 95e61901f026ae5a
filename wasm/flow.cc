// The flow machine.

#include <emscripten/emscripten.h>

#include <cstddef>
#include <cstdint>

#include "core/flow/machine.h"
#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

absl::StatusOr<Json> Ask(flow::Machine& machine, const std::string& request) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(request));
  return machine.Ask(parsed);
}

// JavaScript reads a command in place, by these offsets.
static_assert(offsetof(flow::Command, subject) == 12 && offsetof(flow::Command, members) == 28);

BytesView ViewCommand(const flow::Machine& machine) {
  return {{reinterpret_cast<const char*>(&machine.command()), sizeof(flow::Command)}};
}

// As the raw exports take it.
intptr_t AddressOf(flow::Machine& machine) { return reinterpret_cast<intptr_t>(&machine); }

}  // namespace

EMSCRIPTEN_BINDINGS(flow) {
  emscripten::class_<flow::Machine>("FlowMachine")
      .constructor()
      .function("ask(request)", &Ask)
      .function("command", &ViewCommand)
      .function("address", &AddressOf);
}

// These run several times for each item of a flow, and Embind's dispatch would cost more than
// they do.
extern "C" {

EMSCRIPTEN_KEEPALIVE flow::Slot flowTell(flow::Machine* machine, flow::EventKind what,
                                         flow::Id subject, uint32_t step, uint32_t job,
                                         double number) {
  return machine->Tell({what, subject, step, job, number});
}

EMSCRIPTEN_KEEPALIVE flow::Op flowNext(flow::Machine* machine) { return machine->Next().op; }
}

}  // namespace millrace::wasm

// The core as a WebAssembly module. It only moves bytes; see core/engine/rpc.h.

#include <emscripten/bind.h>
#include <emscripten/emscripten.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/engine/rpc.h"

namespace {

using millrace::Rpc;
namespace flow = millrace::flow;

// Addresses and sizes cross as plain numbers: a view would not survive the
// memory's growth.
uintptr_t Reserve(Rpc& rpc, uint32_t id, size_t count) {
  return reinterpret_cast<uintptr_t>(rpc.Reserve(id, count));
}
uintptr_t OutputAddress(const Rpc& rpc) { return reinterpret_cast<uintptr_t>(rpc.output().data()); }
size_t OutputSize(const Rpc& rpc) { return rpc.output().size(); }
std::string Call(Rpc& rpc, const std::string& request) { return rpc.Call(request); }
uintptr_t FlowsAddress(Rpc& rpc) { return reinterpret_cast<uintptr_t>(&rpc.flows()); }
uintptr_t CommandAddress(Rpc& rpc) { return reinterpret_cast<uintptr_t>(&rpc.flows().command()); }

// JavaScript reads a command in place, by these offsets.
static_assert(offsetof(flow::Command, subject) == 12 && offsetof(flow::Command, members) == 28);

}  // namespace

// Embind's dispatch would cost more than these do, several times for each item of a flow.
extern "C" {

EMSCRIPTEN_KEEPALIVE flow::Slot flowTell(flow::Machine* machine, flow::Happening what,
                                         flow::Id subject, uint32_t step, uint32_t job,
                                         double number) {
  return machine->Tell({what, subject, step, job, number});
}

EMSCRIPTEN_KEEPALIVE flow::Op flowNext(flow::Machine* machine) { return machine->Next().op; }
}

EMSCRIPTEN_BINDINGS(millrace) {
  emscripten::class_<Rpc>("Rpc")
      .constructor()
      .function("reserve", &Reserve)
      .function("call", &Call)
      .function("outputAddress", &OutputAddress)
      .function("outputSize", &OutputSize)
      .function("flowsAddress", &FlowsAddress)
      .function("commandAddress", &CommandAddress);
}

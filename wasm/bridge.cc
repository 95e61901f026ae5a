// The core as a WebAssembly module. It only moves bytes; see core/runtime/rpc.h.
//
// An instance has one Rpc. Addresses and sizes cross as plain numbers: a view would not survive
// the memory's growth.

#include <emscripten/emscripten.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/base/no_destructor.h"
#include "core/runtime/rpc.h"

namespace {

namespace flow = millrace::flow;

struct Instance {
  millrace::Rpc rpc;
  std::string text;  // A request, and then its reply.
};

Instance& Only() {
  static absl::NoDestructor<Instance> instance;
  return *instance;
}

// JavaScript reads a command in place, by these offsets.
static_assert(offsetof(flow::Command, subject) == 12 && offsetof(flow::Command, members) == 28);

}  // namespace

extern "C" {

EMSCRIPTEN_KEEPALIVE char* reserve(uint32_t id, size_t count) {
  return Only().rpc.Reserve(id, count);
}

EMSCRIPTEN_KEEPALIVE char* reserveRequest(size_t count) {
  Only().text.resize(count);
  return Only().text.data();
}

// Takes the first `size` bytes of the request, and returns the size of the reply.
EMSCRIPTEN_KEEPALIVE size_t call(size_t size) {
  auto& [rpc, text] = Only();
  text = rpc.Call({text.data(), size});
  return text.size();
}

EMSCRIPTEN_KEEPALIVE const char* replyAddress() { return Only().text.data(); }
EMSCRIPTEN_KEEPALIVE const char* outputAddress() { return Only().rpc.output().data(); }
EMSCRIPTEN_KEEPALIVE size_t outputSize() { return Only().rpc.output().size(); }

// A request would cost more than these do, several times for each item of a flow.

EMSCRIPTEN_KEEPALIVE flow::Machine* flowMachine() { return &Only().rpc.flows(); }

EMSCRIPTEN_KEEPALIVE const flow::Command* flowCommand() { return &Only().rpc.flows().command(); }

EMSCRIPTEN_KEEPALIVE flow::Slot flowTell(flow::Machine* machine, flow::EventKind what,
                                         flow::Id subject, uint32_t step, uint32_t job,
                                         double number) {
  return machine->Tell({what, subject, step, job, number});
}

EMSCRIPTEN_KEEPALIVE flow::Op flowNext(flow::Machine* machine) { return machine->Next().op; }
}

// The core as a WebAssembly module. It only moves bytes; see core/engine/rpc.h.

#include <emscripten/bind.h>

#include <cstdint>
#include <string>

#include "core/engine/rpc.h"

namespace {

using millrace::Rpc;

// Addresses and sizes cross as plain numbers: a view would not survive the
// memory's growth.
uintptr_t Reserve(Rpc& rpc, uint32_t id, size_t count) {
  return reinterpret_cast<uintptr_t>(rpc.Reserve(id, count));
}
uintptr_t OutputAddress(const Rpc& rpc) { return reinterpret_cast<uintptr_t>(rpc.output().data()); }
size_t OutputSize(const Rpc& rpc) { return rpc.output().size(); }
std::string Call(Rpc& rpc, const std::string& request) { return rpc.Call(request); }

}  // namespace

EMSCRIPTEN_BINDINGS(millrace) {
  emscripten::class_<Rpc>("Rpc")
      .constructor()
      .function("reserve", &Reserve)
      .function("call", &Call)
      .function("outputAddress", &OutputAddress)
      .function("outputSize", &OutputSize);
}

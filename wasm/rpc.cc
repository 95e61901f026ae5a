// Streams, queries and windows.

#include "core/runtime/rpc.h"

#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

absl::StatusOr<BytesView> Reserve(Rpc& rpc, uint32_t id, size_t size) {
  const char* const room = rpc.Reserve(id, size);
  if (room == nullptr) return Closed("this stream is closed");
  return BytesView{{room, size}};
}

}  // namespace

EMSCRIPTEN_BINDINGS(rpc) {
  emscripten::class_<Rpc>("Rpc")
      .constructor()
      .function("reserve(id, size)", &Reserve)
      .function(
          "call(request)", +[](Rpc& rpc, const std::string& request) { return rpc.Call(request); })
      .function("output", +[](const Rpc& rpc) { return BytesView{rpc.output()}; });
}

}  // namespace millrace::wasm

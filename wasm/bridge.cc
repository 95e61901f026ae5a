#include "wasm/bridge.h"

#include <cstdint>
#include <optional>

#include "absl/base/no_destructor.h"
#include "core/base/failure.h"

namespace millrace::wasm {
namespace {

void Attach(const val& glue) { Glue() = glue; }

}  // namespace

val& Glue() {
  static absl::NoDestructor<val> glue;
  return *glue;
}

void FailWith(const absl::Status& status) {
  if (!status.ok()) Glue().call<void>("fail", FailureToJson(status));
}

Input Conversion<Input>::FromJs(const val& bytes) {
  Input input;
  const auto size = Glue().call<size_t>("sizeOf", bytes);
  Glue().call<void>("copy", bytes, BytesView{{input.buffer.Reserve(size), size}});
  input.buffer.Commit(size);
  return input;
}

val Conversion<Bytes>::ToJs(const Bytes& bytes) {
  return val(BytesView{bytes.bytes}).call<val>("slice");
}

val Conversion<BytesView>::ToJs(BytesView view) {
  return val(emscripten::typed_memory_view(view.bytes.size(),
                                           reinterpret_cast<const uint8_t*>(view.bytes.data())));
}

val Conversion<Json>::ToJs(const Json& json) {
  const std::string text = json.Write();
  return Glue().call<val>("parse", BytesView{text});
}

val Conversion<Schema>::ToJs(const Schema& schema) { return val(schema.ToJson()); }

absl::StatusOr<Schema> ParseSchema(std::string_view columns) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(columns));
  return Schema::FromJson(parsed);
}

EMSCRIPTEN_BINDINGS(bridge) {
  using emscripten::register_type;
  register_type<Input>("Uint8Array | readonly Uint8Array[]");
  register_type<Bytes>("Uint8Array<ArrayBuffer>");
  register_type<BytesView>("Uint8Array<ArrayBuffer>");
  register_type<std::vector<Bytes>>("Uint8Array<ArrayBuffer>[]");
  register_type<std::vector<BytesView>>("Uint8Array<ArrayBuffer>[]");
  register_type<Json>("unknown");
  register_type<Schema>("import('./frames/unpack.js').ColumnInfo[]");
  emscripten::register_optional<bool>();
  emscripten::register_optional<double>();
  emscripten::function("attach(glue)", &Attach);
}

}  // namespace millrace::wasm

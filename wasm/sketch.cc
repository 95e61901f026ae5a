// The count of distinct values.

#include "core/base/hash.h"
#include "core/base/text/number_text.h"
#include "core/function/sketch/distinct_sketch.h"
#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

absl::Status LoadSketch(DistinctSketch& sketch, const Input& bytes) {
  MR_ASSIGN_OR_RETURN(sketch, DistinctSketch::FromBytes(bytes.view()));
  return absl::OkStatus();
}

Bytes SketchToBytes(const DistinctSketch& sketch) { return {sketch.ToBytes()}; }

void AddNumber(DistinctSketch& sketch, double value) { sketch.Add(HashNumber(value)); }

absl::Status AddInteger(DistinctSketch& sketch, const std::string& digits) {
  const std::optional<Int128> value = ParseInteger(digits);
  if (!value) return BadInput("a sketch takes integers of up to 128 bits");
  sketch.Add(HashInteger(*value));
  return absl::OkStatus();
}

void AddText(DistinctSketch& sketch, const std::string& value) { sketch.Add(HashText(value)); }

}  // namespace

EMSCRIPTEN_BINDINGS(sketch) {
  emscripten::class_<DistinctSketch>("DistinctSketch")
      .constructor()
      .function("addNumber(value)", &AddNumber)
      .function("addInteger(digits)", &AddInteger)
      .function("addText(value)", &AddText)
      .function("merge(other)", &DistinctSketch::Merge)
      .function("load(bytes)", &LoadSketch)
      .function("estimate", &DistinctSketch::Estimate)
      .function("toBytes", &SketchToBytes);
}

}  // namespace millrace::wasm

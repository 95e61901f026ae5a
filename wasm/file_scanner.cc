#include "wasm/file_scanner.h"

namespace millrace::wasm {

absl::StatusOr<Json> BoundFileScanner::Next() {
  MR_ASSIGN_OR_RETURN(step_, scanner_.Next());
  return step_.read ? Json::Object({{"offset", step_.read->offset}, {"size", step_.read->size}})
                    : Json::Object();
}

namespace {

bool StartsAsParquet(const Input& start) { return parquet::StartsAsParquet(start.view()); }

}  // namespace

EMSCRIPTEN_BINDINGS(file_scanner) {
  emscripten::function("startsAsParquet(start)", &StartsAsParquet);
  emscripten::class_<BoundFileScanner>("FileScanner")
      .function("next", &BoundFileScanner::Next)
      .function("viewRoom", &BoundFileScanner::room)
      .function("output", &BoundFileScanner::output);
}

}  // namespace millrace::wasm

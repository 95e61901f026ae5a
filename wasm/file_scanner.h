#pragma once

#include "core/formats/parquet/file_scanner.h"
#include "wasm/bridge.h"

namespace millrace::wasm {

// A Parquet file, whose bytes web/src/sources/parquet.ts fetches.
class BoundFileScanner {
 public:
  BoundFileScanner(double file_bytes, ReadNeeds needs)
      : scanner_(static_cast<uint64_t>(file_bytes), std::move(needs)) {}

  // {offset, size} of what is to be put in room(); or else {}, and output() has the next frames. It
  // is empty at the end.
  absl::StatusOr<Json> Next();

  BytesView room() const { return {{step_.room, step_.read ? step_.read->size : 0}}; }
  Bytes output() const { return {absl::StrJoin(step_.output, "")}; }

 private:
  parquet::FileScanner scanner_;
  parquet::FileScanner::Step step_;
};

}  // namespace millrace::wasm

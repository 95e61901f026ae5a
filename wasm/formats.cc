// Inference, and a result's rows in other forms. Rows cross as BatchToBytes() writes them.

#include "core/formats/common/inference/inference.h"
#include "core/formats/common/output/encoder.h"
#include "core/storage/packed_rows.h"
#include "core/vector/batch_bytes.h"
#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

absl::StatusOr<Json> InferColumns(const Input& sample, const std::string& options) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(options));
  return InferStreamOptions(sample.view(), parsed);
}

absl::StatusOr<Bytes> EncodeRows(const std::string& format, const std::string& columns,
                                 const Input& rows) {
  MR_ASSIGN_OR_RETURN(const Schema schema, ParseSchema(columns));
  MR_ASSIGN_OR_RETURN(const RecordBatch batch, BatchFromBytes(rows.view(), schema));
  MR_ASSIGN_OR_RETURN(std::string stream, EncodeWhole(*Format::Find(format), schema, batch));
  return Bytes{std::move(stream)};
}

bool StartsAsBinary(const Input& start) { return Format::DetectBinary(start.view()) != nullptr; }

absl::StatusOr<Bytes> Unpack(const std::string& columns, const Input& packed) {
  MR_ASSIGN_OR_RETURN(const Schema schema, ParseSchema(columns));
  MR_ASSIGN_OR_RETURN(const RecordBatch batch, UnpackRows(packed.view(), schema.types()));
  return Bytes{BatchToBytes(batch)};
}

}  // namespace

EMSCRIPTEN_BINDINGS(formats) {
  emscripten::function("inferColumns(sample, options)", &InferColumns);
  emscripten::function("encodeRows(format, columns, rows)", &EncodeRows);
  emscripten::function("startsAsBinary(start)", &StartsAsBinary);
  emscripten::function("unpackRows(columns, packed)", &Unpack);
}

}  // namespace millrace::wasm

// Writes a binary feed. Rows come as BatchFromBytes() reads them.

#include "core/formats/common/output/encoder.h"

#include <memory>

#include "core/formats/feed_options.h"
#include "core/vector/batch_bytes.h"
#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

absl::StatusOr<std::unique_ptr<Encoder>> CreateEncoder(const std::string& options) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(options));
  MR_ASSIGN_OR_RETURN(const EncoderOptions read, EncoderOptions::Read(parsed));
  return read.CreateEncoder();
}

Bytes BeginFeed(Encoder& encoder) {
  Messages messages;
  encoder.Begin(messages);
  return {absl::StrJoin(messages, "")};
}

absl::StatusOr<Bytes> Encode(Encoder& encoder, const Input& rows) {
  MR_ASSIGN_OR_RETURN(const RecordBatch batch, BatchFromBytes(rows.view(), encoder.schema()));
  Messages messages;
  MR_RETURN_IF_ERROR(encoder.Write(batch, messages));
  return Bytes{absl::StrJoin(messages, "")};
}

Bytes EndFeed(Encoder& encoder) {
  Messages messages;
  encoder.End(messages);
  return {absl::StrJoin(messages, "")};
}

}  // namespace

EMSCRIPTEN_BINDINGS(encoder) {
  emscripten::class_<Encoder>("Encoder")
      .class_function("create(options)", &CreateEncoder)
      .function("columns", &Encoder::schema)
      .function("begin", &BeginFeed)
      .function("encode(rows)", &Encode)
      .function("end", &EndFeed);
}

}  // namespace millrace::wasm

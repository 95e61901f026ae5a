// Reads a binary feed. Rows leave as BatchToBytes() writes them.

#include "core/formats/common/binary/frame_reader.h"

#include <memory>

#include "core/formats/feed_options.h"
#include "core/vector/batch_bytes.h"
#include "wasm/bridge.h"

namespace millrace::wasm {

template <>
struct Conversion<FrameReader::Event> : NamedEnum<FrameReader::Event, FrameReader::kEventNames> {};

namespace {

absl::StatusOr<std::unique_ptr<FrameReader>> CreateReader(const std::string& options) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(options));
  MR_ASSIGN_OR_RETURN(const FrameReaderOptions read, FrameReaderOptions::Read(parsed));
  return std::make_unique<FrameReader>(read.format);
}

void AppendBytes(FrameReader& reader, const Input& bytes) { reader.Append(bytes.view()); }

Json UnreadableNames(const FrameReader& reader) { return Json::Array(reader.unreadable()); }

Bytes LastBatch(const FrameReader& reader) { return {BatchToBytes(reader.batch())}; }

}  // namespace

EMSCRIPTEN_BINDINGS(frame_reader) {
  Conversion<FrameReader::Event>::Register();
  emscripten::class_<FrameReader>("FrameReader")
      .class_function("create(options)", &CreateReader)
      .function("append(bytes)", &AppendBytes)
      .function("next", &FrameReader::Next)
      .function("checkEnd", &FrameReader::CheckEnd)
      .function("columns", &FrameReader::schema)
      .function("unreadable", &UnreadableNames)
      .function("batch", &LastBatch);
}

}  // namespace millrace::wasm

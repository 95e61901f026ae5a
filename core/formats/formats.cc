// The splitter and decoder of each format.

#include "core/formats/common/binary/frame_decoder.h"
#include "core/formats/common/binary/frame_splitter.h"
#include "core/formats/csv/csv_decoder.h"
#include "core/formats/csv/csv_splitter.h"
#include "core/formats/json/json_decoder.h"
#include "core/formats/json/json_splitter.h"
#include "core/formats/json/line_splitter.h"

namespace millrace {

std::unique_ptr<Splitter> Splitter::Create(const DecodeSpec& spec) {
  switch (spec.format) {
    case Format::kNdjson: return CreateLineSplitter();
    case Format::kJson: return CreateJsonSplitter();
    case Format::kCsv: return CreateCsvSplitter(spec);
    default: return CreateFrameSplitter(spec);
  }
}

std::unique_ptr<Decoder> Decoder::Create(const DecodeSpec& spec, RowBuilder& rows,
                                         RejectLog& rejects) {
  if (IsBinary(spec.format)) return CreateFrameDecoder(spec, rows, rejects);
  return spec.format == Format::kCsv ? CreateCsvDecoder(spec, rows, rejects)
                                     : CreateJsonDecoder(spec, rows, rejects);
}

}  // namespace millrace

#include "core/formats/parquet/parquet_format.h"

#include "core/formats/common/binary/frame_decoder.h"
#include "core/formats/common/binary/frame_survey.h"
#include "core/formats/parquet/file_encoder.h"
#include "core/formats/parquet/file_scanner.h"
#include "core/formats/parquet/file_splitter.h"
#include "core/formats/parquet/page_unpacker.h"

namespace millrace {
namespace {

// Of nearly every file, and of one that a host has scanned.
constexpr std::string_view kParquetSignatures[] = {"PAR1\x15", parquet::kFramesSignature};

Format::Fit RecogniseParquet(std::string_view sample, FormatOptions& /*options*/) {
  return parquet::StartsAsParquet(sample) ? Format::Fit::kClear : Format::Fit::kNone;
}

}  // namespace

constexpr Format kParquetFormat = {
    .name = "parquet",
    .description = "Parquet",
    .binary = true,
    .signatures = kParquetSignatures,
    .recognise = RecogniseParquet,
    .find_fields = FindFrameFields,
    .create_splitter = parquet::CreateParquetSplitter,
    .create_decoder = CreateFrameDecoder,
    .create_unpacker = parquet::CreatePageUnpacker,
    .create_encoder = parquet::CreateFileEncoder,
    .file_only = true,
    .needs_schema = true,
};

}  // namespace millrace

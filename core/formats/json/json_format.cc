#include "core/formats/json/json_format.h"

#include "core/formats/json/json_decoder.h"
#include "core/formats/json/json_recognition.h"
#include "core/formats/json/json_splitter.h"
#include "core/formats/json/line_splitter.h"

namespace millrace {
namespace {

constexpr std::string_view kNdjsonOptions[] = {"encoding", "rows", "skipPrefix", "decimal"};
constexpr std::string_view kJsonOptions[] = {"encoding", "rows", "decimal"};

}  // namespace

constexpr Format kNdjsonFormat = {
    .name = "ndjson",
    .description = "JSON lines",
    .options = kNdjsonOptions,
    .line_delimited = true,
    .recognise = RecogniseJsonLines,
    .infer_columns = InferJsonColumns,
    .create_splitter = CreateLineSplitter,
    .create_decoder = CreateJsonDecoder,
    .create_encoder = kWritesText ? CreateJsonEncoder : nullptr,
};

constexpr Format kJsonFormat = {
    .name = "json",
    .description = "JSON",
    .options = kJsonOptions,
    .recognise = RecogniseJsonValues,
    .infer_columns = InferJsonColumns,
    .create_splitter = CreateJsonSplitter,
    .create_decoder = CreateJsonDecoder,
    .create_encoder = kWritesText ? CreateJsonEncoder : nullptr,
    .feed_only = true,
};

}  // namespace millrace

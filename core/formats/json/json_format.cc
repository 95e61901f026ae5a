#include "core/formats/json/json_format.h"

#include "core/formats/common/lines/line_splitter.h"
#include "core/formats/common/morsel.h"
#include "core/formats/json/json_decoder.h"
#include "core/formats/json/json_recognition.h"
#include "core/formats/json/json_splitter.h"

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
    .has_wrappers = true,
    .recognise = RecogniseJsonLines,
    .find_fields = FindJsonFields,
    .take_head = TakeLines,
    .create_splitter = CreateLineSplitter,
    .create_decoder = CreateJsonDecoder,
    .create_encoder = kWritesText ? CreateJsonEncoder : nullptr,
};

constexpr Format kJsonFormat = {
    .name = "json",
    .description = "JSON",
    .options = kJsonOptions,
    .recognise = RecogniseJsonValues,
    .find_fields = FindJsonFields,
    .create_splitter = CreateJsonSplitter,
    .create_decoder = CreateJsonDecoder,
    .create_encoder = kWritesText ? CreateJsonEncoder : nullptr,
    .feed_only = true,
};

}  // namespace millrace

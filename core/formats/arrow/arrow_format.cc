#include "core/formats/arrow/arrow_format.h"

#include "core/formats/arrow/arrow_compression.h"
#include "core/formats/common/binary/frame_decoder.h"
#include "core/formats/common/binary/frame_splitter.h"
#include "core/formats/common/binary/frame_survey.h"
#include "core/formats/common/inference/survey.h"

namespace millrace {
namespace {

using std::string_view_literals::operator""sv;

// The marker that starts a stream, and a file's magic word with its padding.
constexpr std::string_view kArrowSignatures[] = {"\xFF\xFF\xFF\xFF", "ARROW1\0\0"sv};

}  // namespace

constexpr Format kArrowFormat = {
    .name = "arrow",
    .description = "Arrow",
    .binary = true,
    .signatures = kArrowSignatures,
    .find_fields = FindFrameFields,
    .create_splitter = CreateFrameSplitter,
    .create_decoder = CreateFrameDecoder,
    .create_parser = CreateArrowParser,
    .create_unpacker = CreateArrowUnpacker,
    .create_encoder = CreateArrowEncoder,
    .needs_schema = true,
};

constexpr Format kFeatherFormat = {
    .name = "feather",
    .description = "an Arrow file",
    .binary = true,
    .find_fields = FindFrameFields,
    .create_splitter =
        [](const DecodeSpec& spec) { return SplitFramesWith(CreateArrowParser(), spec); },
    .create_decoder = CreateFrameDecoder,
    .create_unpacker = CreateArrowUnpacker,
    .create_encoder = CreateFeatherEncoder,
    .file_only = true,
    .needs_schema = true,
};

}  // namespace millrace

#include "core/formats/arrow/arrow_format.h"

#include "core/formats/common/binary/frame_decoder.h"
#include "core/formats/common/binary/frame_inference.h"
#include "core/formats/common/binary/frame_splitter.h"
#include "core/formats/common/binary/frame_survey.h"
#include "core/formats/common/inference/survey.h"

namespace millrace {
namespace {

using std::string_view_literals::operator""sv;

// The marker that starts a stream, and a file's magic word with its padding.
constexpr std::string_view kArrowSignatures[] = {"\xFF\xFF\xFF\xFF", "ARROW1\0\0"sv};

void FindArrowFields(const DecodeSpec& /*spec*/, const Morsel& morsel, Survey& survey) {
  survey.found.format = &kArrowFormat;
  SurveyFrame(morsel, survey);
}

}  // namespace

constexpr Format kArrowFormat = {
    .name = "arrow",
    .description = "Arrow",
    .binary = true,
    .signatures = kArrowSignatures,
    .infer_columns = InferFrameColumns,
    .find_fields = FindArrowFields,
    .create_splitter = CreateFrameSplitter,
    .create_decoder = CreateFrameDecoder,
    .create_parser = CreateArrowParser,
    .create_encoder = CreateArrowEncoder,
    .needs_schema = true,
};

}  // namespace millrace

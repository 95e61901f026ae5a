#include "core/formats/vectro/vectro_format.h"

#include "core/formats/common/binary/frame_decoder.h"
#include "core/formats/common/binary/frame_splitter.h"
#include "core/formats/common/binary/frame_survey.h"
#include "core/formats/common/inference/survey.h"

namespace millrace {
namespace {

Format::Fit RecogniseVectro(std::string_view start, FormatOptions& /*options*/) {
  return WireReader(start).Get<vectro::Head>().kind == vectro::Kind::kSchema ? Format::Fit::kClear
                                                                             : Format::Fit::kNone;
}

}  // namespace

constexpr Format kVectroFormat = {
    .name = "vectro",
    .description = "vectro frames",
    .binary = true,
    .recognise = RecogniseVectro,
    .find_fields = FindFrameFields,
    .create_splitter = CreateFrameSplitter,
    .create_decoder = CreateFrameDecoder,
    .create_parser = CreateVectroParser,
    .create_encoder = CreateVectroEncoder,
};

}  // namespace millrace

#pragma once

#include <memory>

#include "core/formats/common/decoder.h"
#include "core/formats/common/inference/survey.h"
#include "core/formats/logs/record_parser.h"

namespace millrace {

std::unique_ptr<Decoder> CreateLogDecoder(std::unique_ptr<RecordParser> parser,
                                          const DecodeSpec& spec, RowBuilder& rows,
                                          RejectLog& rejects);

void FindLogFields(RecordParser& parser, const DecodeSpec& spec, const Morsel& morsel,
                   Survey& survey);

}  // namespace millrace

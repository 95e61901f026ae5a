#pragma once

#include "core/formats/common/decoder.h"

namespace millrace {

// For any format that has a FrameParser.
std::unique_ptr<Decoder> CreateFrameDecoder(const DecodeSpec& spec, RowBuilder& rows,
                                            RejectLog& rejects);

}  // namespace millrace

#pragma once

#include "core/formats/common/decoder.h"

namespace millrace {

// For either binary format.
std::unique_ptr<Decoder> CreateFrameDecoder(const DecodeSpec& spec, RowBuilder& rows,
                                            RejectLog& rejects);

}  // namespace millrace

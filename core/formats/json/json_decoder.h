#pragma once

#include "core/formats/common/decoder.h"

namespace millrace {

// For the formats ndjson and json.
std::unique_ptr<Decoder> CreateJsonDecoder(const DecodeSpec& spec, RowBuilder& rows,
                                           RejectLog& rejects);

}  // namespace millrace

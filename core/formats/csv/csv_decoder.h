#pragma once

#include "core/formats/common/decoder.h"

namespace millrace {

std::unique_ptr<Decoder> CreateCsvDecoder(const DecodeSpec& spec, RowBuilder& rows,
                                          RejectLog& rejects);

}  // namespace millrace

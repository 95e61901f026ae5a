#pragma once

#include "core/decode/decoder.h"

namespace millrace {

std::unique_ptr<Decoder> CreateCsvDecoder(const DecodeSpec& spec, RowBuilder& rows, Tally& tally);

}  // namespace millrace

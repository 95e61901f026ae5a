#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/formats/common/output/encoder.h"

namespace millrace {

// A CSV field, quoted if need be.
std::string ToCsvField(std::string_view text);

// Likewise, but text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string ToInertCsvField(std::string_view text);

// A header and then the rows.
std::unique_ptr<Encoder> CreateCsvEncoder(const Schema& schema, const EncodeOptions& options);

}  // namespace millrace

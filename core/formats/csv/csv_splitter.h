#pragma once

#include "core/formats/common/splitter.h"

namespace millrace {

// A morsel of records ends with a line end, and its note is a CsvDialect.
std::unique_ptr<Splitter> CreateCsvSplitter(const DecodeSpec& spec);

}  // namespace millrace

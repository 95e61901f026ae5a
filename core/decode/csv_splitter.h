#pragma once

#include "core/decode/splitter.h"

namespace millrace {

// A piece of records ends with a line end, and its note is a CsvDialect.
std::unique_ptr<Splitter> CreateCsvSplitter(const DecodeSpec& spec);

}  // namespace millrace

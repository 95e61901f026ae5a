#pragma once

#include "core/formats/common/splitter.h"

namespace millrace::parquet {

// Takes the frames of a FileScanner, or else whole files. Those must be held until they end.
std::unique_ptr<Splitter> CreateParquetSplitter(const DecodeSpec& spec);

}  // namespace millrace::parquet

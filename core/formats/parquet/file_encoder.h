#pragma once

#include "core/formats/common/output/encoder.h"

namespace millrace::parquet {

// It needs the host's codecs.
std::unique_ptr<Encoder> CreateFileEncoder(const Schema& schema, const EncodeOptions& options);

}  // namespace millrace::parquet

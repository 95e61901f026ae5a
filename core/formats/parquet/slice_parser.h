#pragma once

#include "core/formats/common/binary/frame_parser.h"

namespace millrace::parquet {

// For the frames of slice.h.
std::unique_ptr<FrameParser> CreateSliceParser();

}  // namespace millrace::parquet

#pragma once

#include "core/formats/common/binary/frame_parser.h"
#include "core/formats/common/splitter.h"

namespace millrace {

// For any format that has a FrameParser. A morsel is one batch, or one part of a dictionary.
std::unique_ptr<Splitter> CreateFrameSplitter(const DecodeSpec& spec);

std::unique_ptr<Splitter> SplitFramesWith(std::unique_ptr<FrameParser> parser,
                                          const DecodeSpec& spec);

}  // namespace millrace

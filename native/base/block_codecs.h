#pragma once

#include <string>
#include <string_view>

#include "core/base/codecs.h"

namespace millrace {

// By zlib, zstd, LZ4 and snappy.
const Codecs& LibraryCodecs();

// Frames that follow one another are one input to any reader of zstd.
std::string ZstdFrameOf(std::string_view bytes);

}  // namespace millrace

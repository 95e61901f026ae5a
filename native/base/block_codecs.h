#pragma once

#include "core/base/codecs.h"

namespace millrace {

// By zlib, zstd, LZ4 and snappy.
const Codecs& LibraryCodecs();

}  // namespace millrace

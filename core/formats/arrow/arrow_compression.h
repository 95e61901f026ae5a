// In a compressed Arrow batch each buffer is its length, as an int64, and then one frame of the
// codec. A length of -1 says that the rest is not compressed after all.

#pragma once

#include "core/base/codecs.h"
#include "core/formats/common/binary/array_cursor.h"

namespace millrace {

// What the buffers of `arrays` say that they unpack to. It fails if that is past a frame's limit.
absl::StatusOr<uint64_t> MeasureUnpacked(std::span<const ArrayLayout> arrays,
                                         std::string_view body);

inline std::string ArrowPackingNote(Codec codec) { return {static_cast<char>(codec)}; }

// For arrays that have been measured.
std::unique_ptr<ArrayUnpacker> CreateArrowUnpacker();

}  // namespace millrace

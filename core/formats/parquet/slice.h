// A Parquet file can only be read by seeking, and inputs go forward. So a FileScanner turns one
// into a run of these frames, each of which a worker can decode by itself. They are never stored.

#pragma once

#include <array>
#include <string_view>

#include "core/formats/parquet/schema.h"

namespace millrace::parquet {

// Starts each frame.
struct FrameHead {
  enum class Kind : uint8_t {
    kSchema = 1,  // A footer with no row groups.
    kSlice,       // A SliceHead, a ChunkHead for each of its columns, and then their pages.
    kRuledOut,    // A SliceHead of no columns.
  };

  std::array<char, 3> mark = {'P', 'A', 'R'};
  Kind kind = Kind::kSchema;
  uint32_t size = 0;  // Of what follows.
};

inline constexpr std::string_view kFramesSignature = "PAR\1";

struct SliceHead {
  uint32_t rows = 0;
  uint32_t columns = 0;
};

// The pages are any dictionary, and then those that have the slice's rows.
struct ChunkHead {
  uint32_t field = 0;
  uint32_t size = 0;
  uint32_t earlier_rows = 0;  // Those of the first page that come before the slice.
  uint32_t compression = 0;
};

// An array's packing note.
struct ChunkNote {
  Leaf leaf;
  ChunkHead head;
};

}  // namespace millrace::parquet

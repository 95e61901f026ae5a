#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/formats/common/binary/frame_parser.h"

namespace millrace {
namespace arrow {
struct Schema;
}

// How an Arrow schema lays out its record batches: one array for each field and each
// field within one, parents first.
struct ArrowSchema {
  struct Array {
    uint32_t buffers = 0;
    bool variadic = false;         // Each batch says how many more buffers it has.
    std::optional<size_t> parent;  // The struct that it is a field of.

    // If it is dictionary-encoded. The other members then describe its indices.
    std::optional<int64_t> dictionary;
    Storage indices;
  };

  // `schema` has been verified.
  static absl::StatusOr<ArrowSchema> Read(const arrow::Schema& schema, bool unions_have_bitmaps);

  std::vector<Array> arrays;

  // Those that a path can reach, and the array of each.
  std::vector<FrameParser::Field> fields;
  std::vector<size_t> field_arrays;
};

}  // namespace millrace

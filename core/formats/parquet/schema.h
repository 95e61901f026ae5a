#pragma once

#include <vector>

#include "core/formats/common/binary/frame_parser.h"
#include "core/formats/parquet/metadata.h"

namespace millrace::parquet {

// How one column's values are written, and what must be done to them to suit its field's Storage.
struct Leaf {
  enum class Conversion : uint8_t {
    kNone,
    kInt96,      // A day and its nanoseconds, to microseconds.
    kBigEndian,  // A decimal, to 16 or 32 bytes with the lowest first.
    kBinary,     // These three become text.
    kUuid,
    kTimeOfDay,
  };

  uint32_t width = 0;  // Of a value in the plain encoding. It is 0 for a byte array or a boolean.
  Physical physical = Physical::kBoolean;
  Conversion conversion = Conversion::kNone;
  uint8_t scale = 0;       // Of a time of day.
  uint8_t full_level = 0;  // The definition level of a value that is there.
};

// A file's fields: those that a path can reach, parents first.
struct FileSchema {
  struct Column {
    size_t chunk = 0;  // Its place in each row group.
    Leaf leaf;
  };

  static absl::StatusOr<FileSchema> Read(const Footer& footer);

  std::vector<FrameParser::Field> fields;
  std::vector<Column> columns;  // For each field, though it means nothing unless that has a type.
  size_t chunks = 0;
};

}  // namespace millrace::parquet

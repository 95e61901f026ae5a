// The formats of a feed, and the fixed parts of the binary ones. docs/binary-feeds.md has their
// layout.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace millrace {

enum class Format : uint8_t { kNdjson, kJson, kCsv, kVectro, kArrow };
inline constexpr std::array<std::string_view, 5> kFormatNames = {"ndjson", "json", "csv", "vectro",
                                                                 "arrow"};

inline std::string_view FormatName(Format format) {
  return kFormatNames[static_cast<size_t>(format)];
}
inline bool IsBinary(Format format) {
  return format == Format::kVectro || format == Format::kArrow;
}

// Both binary formats start each section at a multiple of this.
inline constexpr size_t kSectionAlignment = 8;

inline size_t PaddingAfter(size_t bytes) { return (0 - bytes) % kSectionAlignment; }

namespace vectro {

inline constexpr int kVersion = 1;
inline constexpr uint32_t kMissing = 0xFFFFFFFF;

enum class Kind : uint32_t { kSchema = 1, kBatch = 2, kEnd = 3 };  // NOLINT(performance-enum-size)

struct Head {
  uint32_t length;  // Of all that follows this field.
  Kind kind;
};

}  // namespace vectro

namespace arrow {

inline constexpr uint32_t kMarker = 0xFFFFFFFF;
inline constexpr std::string_view kFileMagic = "ARROW1";

struct Head {
  uint32_t marker;
  uint32_t metadata_length;  // Zero at the end of a stream.
};

}  // namespace arrow
}  // namespace millrace

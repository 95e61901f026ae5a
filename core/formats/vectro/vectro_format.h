// Millrace's own frames. docs/reference/binary-feeds.md has their layout.

#pragma once

#include <cstdint>
#include <memory>

#include "core/formats/common/format.h"

namespace millrace {

extern const Format kVectroFormat;

std::unique_ptr<FrameParser> CreateVectroParser();
std::unique_ptr<Encoder> CreateVectroEncoder(const Schema& schema, const EncodeOptions& options);

namespace vectro {

// A schema states the earliest version that has all its types, so that older readers go on working.
inline constexpr int kFirstVersion = 1;
inline constexpr int kIntegerVersion = 2;

enum class Kind : uint32_t { kSchema = 1, kBatch = 2, kEnd = 3 };  // NOLINT(performance-enum-size)

struct Head {
  uint32_t length;  // Of all that follows this field.
  Kind kind;
};

}  // namespace vectro
}  // namespace millrace

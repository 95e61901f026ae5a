// Arrow's IPC streams and files.

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "core/formats/common/format.h"

namespace millrace {

extern const Format kArrowFormat;

// It reads just the same, but writes a file where that writes a stream.
extern const Format kFeatherFormat;

std::unique_ptr<FrameParser> CreateArrowParser();
std::unique_ptr<Encoder> CreateArrowEncoder(const Schema& schema, const EncodeOptions& options);
std::unique_ptr<Encoder> CreateFeatherEncoder(const Schema& schema, const EncodeOptions& options);

namespace arrow {

inline constexpr uint32_t kMarker = 0xFFFFFFFF;
inline constexpr std::string_view kFileMagic = "ARROW1";

struct Head {
  uint32_t marker;
  uint32_t metadata_length;  // Zero at the end of a stream.
};

}  // namespace arrow
}  // namespace millrace

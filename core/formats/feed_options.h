// The options of what writes or reads a binary feed apart from any stream.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"
#include "core/formats/common/format.h"
#include "core/formats/common/output/encoder.h"

namespace millrace {

struct EncoderOptions {
  static absl::StatusOr<EncoderOptions> Read(const Json& given);

  std::unique_ptr<Encoder> CreateEncoder() const { return Encoder::Create(*format, schema); }

  const Format* format;
  Schema schema;
};

struct EmitterOptions {
  enum class Transport : uint8_t { kTcp, kWebSocket };
  static constexpr std::string_view kTransportNames[] = {"tcp", "ws"};

  static absl::StatusOr<EmitterOptions> Read(const Json& given);

  EncoderOptions feed;
  std::string host;
  uint16_t port = 0;  // Zero for any that is free.
  Transport transport = Transport::kTcp;
  std::vector<std::string> origins;
};

struct FrameReaderOptions {
  static absl::StatusOr<FrameReaderOptions> Read(const Json& given);

  const Format* format;
};

}  // namespace millrace

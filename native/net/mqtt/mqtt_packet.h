// The packets of MQTT 5.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace millrace {

enum class MqttType : uint8_t {
  kConnect = 1,
  kConnectAck = 2,
  kPublish = 3,
  kPublishAck = 4,
  kSubscribe = 8,
  kSubscribeAck = 9,
  kPing = 12,
  kPong = 13,
  kDisconnect = 14,
};

enum class MqttProperty : uint8_t {
  kSessionExpiry = 0x11,
  kReceiveMaximum = 0x21,
  kMaximumPacketSize = 0x27,
  kUser = 0x26,
};

// One that a broker sends. It is a view of the bytes that it was read from.
struct MqttPacket {
  // Reads the one that `bytes` start with. Its `size` is 0 if it is not all there.
  static absl::StatusOr<MqttPacket> Parse(std::string_view bytes);

  MqttType type = MqttType::kPong;
  size_t size = 0;
  uint16_t id = 0;     // A message that needs no acknowledgement has none.
  uint8_t reason = 0;  // From 0x80, it is a failure.
  std::string_view topic;
  std::string_view body;

  // Of the answer to a connection.
  bool has_session = false;
  uint32_t receive_maximum = UINT16_MAX;
  uint32_t maximum_packet_size = UINT32_MAX;
};

// Builds the body of a packet, or its properties.
class MqttWriter {
 public:
  // Big-endian.
  MqttWriter& Number(uint32_t value, int bytes);
  MqttWriter& Text(std::string_view text);
  MqttWriter& Property(MqttProperty property) { return Number(static_cast<uint8_t>(property), 1); }
  MqttWriter& Properties(const MqttWriter& properties);
  MqttWriter& Raw(std::string_view bytes);

  void AppendPacket(MqttType type, uint8_t flags, std::string& out) const;

 private:
  void AppendWithSize(std::string& out) const;

  std::string bytes_;
};

}  // namespace millrace

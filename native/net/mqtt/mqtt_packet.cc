#include "native/net/mqtt/mqtt_packet.h"

#include "core/base/wire.h"

namespace millrace {
namespace {

constexpr int kMostSizeBytes = 4;

uint32_t GetBigEndian(WireReader& in, int bytes) {
  uint32_t value = 0;
  for (int i = 0; i < bytes; ++i) value = (value << 8) | in.Get<uint8_t>();
  return value;
}

// Seven bits to a byte, the lowest first. The top bit says that more follow.
uint32_t GetVariable(WireReader& in) {
  uint32_t value = 0;
  for (int i = 0; i < kMostSizeBytes; ++i) {
    const auto byte = in.Get<uint8_t>();
    value |= (byte & 0x7FU) << (7 * i);
    if (byte < 0x80) return value;
  }
  in.Require(false);
  return 0;
}

std::string_view GetMqttText(WireReader& in) { return in.Skip(GetBigEndian(in, 2)); }

// A property does not say how long it is, so each that a CONNACK can have must be known.
void ReadConnectProperties(WireReader& in, MqttPacket& packet) {
  while (!in.done()) {
    const auto property = in.Get<uint8_t>();
    switch (property) {
      case static_cast<uint8_t>(MqttProperty::kReceiveMaximum):
        packet.receive_maximum = GetBigEndian(in, 2);
        break;
      case static_cast<uint8_t>(MqttProperty::kMaximumPacketSize):
        packet.maximum_packet_size = GetBigEndian(in, 4);
        break;
      case static_cast<uint8_t>(MqttProperty::kSessionExpiry): in.Skip(4); break;
      case static_cast<uint8_t>(MqttProperty::kUser): GetMqttText(in); [[fallthrough]];
      case 0x12:
      case 0x15:
      case 0x16:
      case 0x1A:
      case 0x1C:
      case 0x1F: GetMqttText(in); break;
      case 0x13:
      case 0x22: in.Skip(2); break;
      case 0x24:
      case 0x25:
      case 0x28:
      case 0x29:
      case 0x2A: in.Skip(1); break;
      default: in.Require(false);
    }
  }
}

void ReadMqttBody(uint8_t flags, WireReader& in, MqttPacket& packet) {
  switch (packet.type) {
    case MqttType::kConnectAck: {
      packet.has_session = (in.Get<uint8_t>() & 1) != 0;
      packet.reason = in.Get<uint8_t>();
      // A broker of an older version answers without properties.
      WireReader properties(in.done() ? "" : in.Skip(GetVariable(in)));
      ReadConnectProperties(properties, packet);
      return in.Require(properties.ok() && packet.receive_maximum > 0);
    }
    case MqttType::kPublish:
      packet.topic = GetMqttText(in);
      if ((flags & 0b110) != 0) packet.id = static_cast<uint16_t>(GetBigEndian(in, 2));
      in.Skip(GetVariable(in));
      packet.body = in.Skip(in.remaining());
      return;
    case MqttType::kPublishAck:
      packet.id = static_cast<uint16_t>(GetBigEndian(in, 2));
      [[fallthrough]];
    case MqttType::kDisconnect: packet.reason = in.done() ? 0 : in.Get<uint8_t>(); return;
    case MqttType::kSubscribeAck:
      packet.id = static_cast<uint16_t>(GetBigEndian(in, 2));
      in.Skip(GetVariable(in));
      packet.reason = in.Get<uint8_t>();
      return;
    default: in.Require(packet.type == MqttType::kPong);
  }
}

}  // namespace

absl::StatusOr<MqttPacket> MqttPacket::Parse(std::string_view bytes) {
  WireReader in(bytes);
  const auto first = in.Get<uint8_t>();
  const uint32_t size = GetVariable(in);
  const auto type = static_cast<MqttType>(first >> 4);
  if (!in.ok() ? bytes.size() <= kMostSizeBytes : in.remaining() < size) return MqttPacket();
  MqttPacket packet{type, bytes.size() - in.remaining() + size};
  WireReader body(in.Skip(size));
  ReadMqttBody(first & 0xF, body, packet);
  if (!in.ok() || !body.ok()) return BadInput("it does not speak MQTT 5");
  return packet;
}

MqttWriter& MqttWriter::Number(uint32_t value, int bytes) {
  for (int i = bytes - 1; i >= 0; --i) bytes_ += static_cast<char>(value >> (8 * i));
  return *this;
}

MqttWriter& MqttWriter::Text(std::string_view text) {
  return Number(static_cast<uint32_t>(text.size()), 2).Raw(text);
}

MqttWriter& MqttWriter::Properties(const MqttWriter& properties) {
  properties.AppendWithSize(bytes_);
  return *this;
}

MqttWriter& MqttWriter::Raw(std::string_view bytes) {
  bytes_ += bytes;
  return *this;
}

void MqttWriter::AppendWithSize(std::string& out) const {
  size_t size = bytes_.size();
  for (; size >= 0x80; size >>= 7) out += static_cast<char>(size | 0x80);
  out += static_cast<char>(size);
  out += bytes_;
}

void MqttWriter::AppendPacket(MqttType type, uint8_t flags, std::string& out) const {
  out += static_cast<char>((static_cast<uint8_t>(type) << 4) | flags);
  AppendWithSize(out);
}

}  // namespace millrace

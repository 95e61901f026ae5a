#include "native/net/mqtt/mqtt_connection.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "native/net/supervisor.h"

namespace millrace {
namespace {

constexpr uint32_t kKeepAliveSeconds = 60;
constexpr uint8_t kFirstFailure = 0x80;

// By the reason codes of MQTT 5, section 2.4. `what` is what was asked for.
absl::Status StatusOfReason(uint8_t reason, std::string_view what) {
  switch (reason) {
    case 0x01:
    case 0x84: return ConnectRefused("it does not speak MQTT 5");
    case 0x85: return ConnectRefused("it does not accept the client id");
    case 0x86:
    case 0x87:
      return ConnectRefused(
          absl::StrCat("it does not accept the user or password, or needs one, for ", what));
    case 0x8E: return ConnectFailed("another client with the same id has taken over");
    case 0x8F:
    case 0x90:
    case 0xA2: return ConnectRefused(absl::StrCat("it does not accept ", what));
    default: return ConnectFailed("it refused ", what, " with the reason 0x", absl::Hex(reason));
  }
}

}  // namespace

Task<> MqttConnection::Greet() {
  const BrokerAddress& to = address();
  if (to.tls) co_await StartTls();
  MqttWriter properties;
  properties.Property(MqttProperty::kSessionExpiry).Number(session_.expiry_seconds, 4);
  properties.Property(MqttProperty::kReceiveMaximum).Number(UINT16_MAX, 2);
  MqttWriter connect;
  connect.Text("MQTT").Number(5, 1).Number((to.user ? 0x80 : 0) | (to.password ? 0x40 : 0), 1);
  connect.Number(kKeepAliveSeconds, 2).Properties(properties).Text(session_.client);
  if (to.user) connect.Text(*to.user);
  if (to.password) connect.Text(*to.password);
  connect.AppendPacket(MqttType::kConnect, 0, Outgoing());
  while (!welcome_) co_await Receive();
}

void MqttConnection::Ping() { MqttWriter().AppendPacket(MqttType::kPing, 0, Outgoing()); }

size_t MqttConnection::Handle(std::string_view bytes) {
  // Another protocol's greeting could pass for the start of a long packet, which would never end.
  if (!welcome_ && !bytes.empty() && bytes[0] >> 4 != static_cast<int>(MqttType::kConnectAck))
    throw Failure(ConnectRefused("it does not speak MQTT 5"));
  const absl::StatusOr<MqttPacket> packet = MqttPacket::Parse(bytes);
  if (!packet.ok()) throw Failure(ConnectRefused(packet.status().message()));
  const auto topic = [&] { return "the topic " + Quoted(address().subject); };
  switch (packet->type) {
    case MqttType::kConnectAck:
      if (packet->reason != 0) throw Failure(StatusOfReason(packet->reason, "the connection"));
      welcome_ = *packet;
      break;
    case MqttType::kPublish:
      if (session_.on_message) session_.on_message(*packet);
      break;
    case MqttType::kPublishAck:
      if (packet->reason >= kFirstFailure) throw Failure(StatusOfReason(packet->reason, topic()));
      ++acknowledged_;
      break;
    case MqttType::kSubscribeAck:
      if (packet->reason >= kFirstFailure) throw Failure(StatusOfReason(packet->reason, topic()));
      if (packet->reason == 0)
        throw Failure(ConnectRefused("it grants only QoS 0, at which messages can be lost unseen"));
      is_subscribed_ = true;
      break;
    case MqttType::kDisconnect: throw Failure(StatusOfReason(packet->reason, "to go on"));
    default: break;
  }
  return packet->size;
}

Task<> MqttConnection::Subscribe() {
  // QoS 1, with retained messages only if the subscription is new.
  constexpr uint8_t kOptions = 0x11;
  MqttWriter()
      .Number(1, 2)
      .Properties({})
      .Text(address().subject)
      .Number(kOptions, 1)
      .AppendPacket(MqttType::kSubscribe, 0b10, Outgoing());
  co_await Until([this] { return is_subscribed_; });
}

void MqttConnection::Acknowledge(uint16_t id) {
  MqttWriter().Number(id, 2).AppendPacket(MqttType::kPublishAck, 0, Outgoing());
}

// A broker acknowledges in order, so no id is used again while it is in flight.
Task<> MqttConnection::Publish(std::string_view body, std::string_view name, std::string_view id) {
  co_await Until([this] { return published_ - acknowledged_ < welcome_->receive_maximum; });
  MqttWriter properties;
  properties.Property(MqttProperty::kUser).Text(name).Text(id);
  MqttWriter()
      .Text(address().subject)
      .Number((published_++ % UINT16_MAX) + 1, 2)
      .Properties(properties)
      .Raw(body)
      .AppendPacket(MqttType::kPublish, 0b10, Outgoing());
}

Task<> MqttConnection::Flush() {
  co_await Until([this] { return acknowledged_ >= published_; });
}

size_t MqttConnection::max_bytes() const {
  const size_t limit = std::min<size_t>(welcome_->maximum_packet_size, kMaxFrameBytes - 1);
  // The topic, and the sizes and ids around it.
  return limit - std::min(limit, address().subject.size() + 16);
}

}  // namespace millrace

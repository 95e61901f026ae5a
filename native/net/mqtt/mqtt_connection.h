#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "native/net/broker_connection.h"
#include "native/net/mqtt/mqtt_packet.h"

namespace millrace {

// A client of MQTT 5, for the topic of its address, at QoS 1. It acknowledges only when told to.
class MqttConnection final : public BrokerConnection {
 public:
  struct Session {
    std::string client;
    uint32_t expiry_seconds = 0;  // How long the broker keeps it once the connection has ended.

    // A session that goes on has messages before anything is subscribed to.
    std::function<void(const MqttPacket&)> on_message;
  };

  MqttConnection(BrokerAddress address, Session session)
      : BrokerConnection(std::move(address)), session_(std::move(session)) {}

  // Whether the broker still had the session.
  bool is_resumed() const { return welcome_->has_session; }

  Task<> Subscribe();
  void Acknowledge(uint16_t id);

  // Waits for room among the messages that the broker has yet to acknowledge. `id` goes in the user
  // property `name`. With the body, those must fit in max_bytes().
  Task<> Publish(std::string_view body, std::string_view name, std::string_view id);

  // Returns once it has acknowledged them all.
  Task<> Flush();

  size_t max_bytes() const;

 private:
  Task<> Greet() override;
  size_t Handle(std::string_view bytes) override;
  void Ping() override;

  Session session_;
  std::optional<MqttPacket> welcome_;
  bool is_subscribed_ = false;
  uint64_t published_ = 0;
  uint64_t acknowledged_ = 0;
};

}  // namespace millrace

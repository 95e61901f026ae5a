#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "native/net/broker_connection.h"
#include "native/net/nats/nats_packet.h"

namespace millrace {

class NatsConnection final : public BrokerConnection {
 public:
  using Handler = std::function<void(const NatsMessage&)>;

  struct Reply {
    bool has_no_responders = false;
    std::string body;
  };

  // A request under way. It must not outlive its connection.
  using Ticket = std::shared_ptr<std::optional<Reply>>;

  // A subscription lasts as long as this does, which must not be longer than its connection.
  using Subscription = std::shared_ptr<void>;

  using BrokerConnection::BrokerConnection;

  // A subject that nobody else has.
  static std::string NewInbox();

  // What `handler` throws ends the connection. It must not end its own subscription.
  [[nodiscard]] Subscription Subscribe(std::string_view subject, Handler handler);

  // `headers` are lines of "Name: value\r\n". With the body, they must fit in max_bytes().
  void Publish(std::string_view subject, std::string_view body, std::string_view reply = "",
               std::string_view headers = "");

  Ticket Request(std::string_view subject, std::string_view body, std::string_view headers = "");

  // Gives nothing if there is none in time.
  Task<std::optional<Reply>> ReplyTo(Ticket ticket, double ms);

  // Returns once the server has dealt with all that was sent.
  Task<> Flush();

  size_t max_bytes() const;
  bool is_clustered() const { return info_["cluster"].is_string(); }

 private:
  Task<> Greet() override;
  size_t Handle(std::string_view bytes) override;
  void Ping() override;
  void NoteReply(const NatsMessage& message);

  Json info_;
  uint64_t pings_ = 0;
  uint64_t pongs_ = 0;
  uint64_t last_id_ = 0;  // Of a subscription or a request.
  std::map<uint64_t, Handler> handlers_;
  std::map<uint64_t, std::optional<Reply>> replies_;
  std::string inbox_;
  Subscription to_inbox_;
};

}  // namespace millrace

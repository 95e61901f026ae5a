#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_replace.h"
#include "core/base/json.h"
#include "native/net/endpoint.h"

namespace millrace {

// In a subject, it stands for the number of a part.
inline constexpr std::string_view kPartPlaceholder = "{part}";

// With a wildcard for the placeholder.
inline std::string ForAnyPart(std::string_view subject) {
  return absl::StrReplaceAll(subject, {{kPartPlaceholder, "*"}});
}

struct OutgoingMessage {
  std::string body;
  std::string id;
  std::optional<std::string> key;
};

// SCHEME://[USER[:PASSWORD]@]HOST[:PORT][,HOST…][/SUBJECT][?OPTIONS]. No message about one shows
// its user or password.
struct BrokerAddress {
  enum class Kind : uint8_t { kNats, kKafka, kMqtt };

  // Whether its scheme is a broker's.
  static bool IsOne(std::string_view text);
  static absl::StatusOr<BrokerAddress> Parse(std::string_view text);

  // Fails unless it names a subject or topic that can be read, or written to.
  absl::Status CheckSubject(bool is_for_writing) const;

  // Whether its subject takes in every subject that `other` does, or any of them.
  bool Covers(std::string_view other) const;
  bool Overlaps(std::string_view other) const;

  std::string Shown() const;

  // The same without its hosts, which can change while what is read or written stays.
  std::string Identity() const;

  Kind kind = Kind::kNats;
  bool tls = false;
  std::vector<Endpoint> hosts;
  std::optional<std::string> user;  // With no password, NATS takes it for a token.
  std::optional<std::string> password;
  std::string subject;

  std::string stream;     // Of JetStream.
  std::string mechanism;  // Of Kafka's SASL.
  std::string client;     // MQTT's client id.
};

}  // namespace millrace

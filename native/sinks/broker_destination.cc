// A message of JSON for each row.

#include <deque>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "core/formats/common/output/text_encoder.h"
#include "native/net/kafka/kafka_client.h"
#include "native/net/mqtt/mqtt_connection.h"
#include "native/net/nats/jetstream.h"
#include "native/sinks/destination.h"

namespace millrace {
namespace {

constexpr const char* kIdName = "millrace-id";

// What any of the brokers needs for that, at most.
constexpr size_t kIdBytes = 64;

constexpr size_t kUnstoredMessages = 1024;

class BrokerDestination final : public Destination {
 public:
  BrokerDestination(BrokerAddress address, uint64_t parts, std::optional<std::string> key)
      : Destination(
            {.name = address.Shown(), .identity = address.Identity(), .key = std::move(key)}),
        address_(std::move(address)),
        parts_(parts) {}

  Task<> Open(Session session) const override {
    switch (address_.kind) {
      case BrokerAddress::Kind::kNats: co_return co_await OpenNats(session);
      case BrokerAddress::Kind::kKafka: co_return co_await OpenKafka(session);
      case BrokerAddress::Kind::kMqtt: co_return co_await OpenMqtt(session);
    }
  }

 private:
  // A key goes by its text, so that equal values of different types have the same part.
  std::vector<OutgoingMessage> MessagesOf(const OutgoingRows& outgoing, size_t max_bytes,
                                          const Session& session) const {
    const std::optional<size_t> key =
        traits().key ? outgoing.schema.Find(*traits().key) : std::nullopt;
    std::vector<OutgoingMessage> messages;
    size_t row = 0;
    for (std::string& body : JsonRows(outgoing.schema, outgoing.rows)) {
      OutgoingMessage message{std::move(body), outgoing.IdOf(row)};
      if (const Column* column = key ? outgoing.rows.columns[*key].get() : nullptr;
          column != nullptr && column->Has(row)) {
        message.key = column->is_string()
                          ? std::string((*column->labels)[column->codes[row]])
                          : FormatValue(*column, row, outgoing.schema.types()[*key]);
      }
      ++row;
      if (message.body.size() + message.key.value_or("").size() + kIdBytes <= max_bytes) {
        messages.push_back(std::move(message));
        continue;
      }
      session.skipped(LimitExceeded("a row of ", message.body.size(),
                                    " bytes is more than the broker takes, and is left out: ",
                                    Excerpt(message.body, kMaxSampleBytes)));
    }
    return messages;
  }

  std::string SubjectOf(const OutgoingMessage& message) const {
    if (parts_ == 0) return address_.subject;
    return absl::StrReplaceAll(
        address_.subject,
        {{kPartPlaceholder, absl::StrCat(HashText(message.key.value_or("")) % parts_)}});
  }

  Task<> OpenNats(const Session& session) const {
    NatsConnection connection(address_);
    size_t max_bytes = 0;
    const auto send = [&](const OutgoingRows& outgoing) -> Task<> {
      std::deque<NatsConnection::Ticket> unstored;
      for (const OutgoingMessage& message : MessagesOf(outgoing, max_bytes, session)) {
        const std::string headers = absl::StrCat("Nats-Msg-Id: ", message.id, "\r\n");
        if (address_.stream.empty()) {
          connection.Publish(SubjectOf(message), message.body, "", headers);
          continue;
        }
        unstored.push_back(connection.Request(SubjectOf(message), message.body, headers));
        if (unstored.size() == kUnstoredMessages) co_await AwaitStored(connection, unstored);
      }
      co_await AwaitStored(connection, unstored);
      co_await connection.Flush();
    };
    co_await connection.Run(session.stop, [&]() -> Task<> {
      max_bytes = connection.max_bytes();
      if (!address_.stream.empty()) {
        BrokerAddress any_part = address_;
        any_part.subject = ForAnyPart(address_.subject);
        const Json info = co_await FindAddressedStream(connection, any_part);
        if (const uint64_t own = info["config"]["max_msg_size"].count(); own > 0)
          max_bytes = std::min(max_bytes, own);
      }
      co_await session.use(send);
    });
  }

  static Task<> AwaitStored(NatsConnection& connection,
                            std::deque<NatsConnection::Ticket>& unstored) {
    for (; !unstored.empty(); unstored.pop_front())
      co_await JetStreamAnswerTo(connection, unstored.front());
  }

  Task<> OpenKafka(const Session& session) const {
    co_await KafkaClient::Run(address_, KafkaClient::Role::kWriter,
                              [&](KafkaClient& client) -> Task<> {
                                co_await client.CountPartitions();
                                co_await session.use([&](const OutgoingRows& outgoing) -> Task<> {
                                  const std::vector<OutgoingMessage> messages =
                                      MessagesOf(outgoing, KafkaClient::kMaxBytes, session);
                                  co_await client.Write(messages, kIdName, session.stop);
                                });
                              });
  }

  Task<> OpenMqtt(const Session& session) const {
    MqttConnection connection(address_, {address_.client});
    const auto send = [&](const OutgoingRows& outgoing) -> Task<> {
      for (const OutgoingMessage& message : MessagesOf(outgoing, connection.max_bytes(), session))
        co_await connection.Publish(message.body, kIdName, message.id);
      co_await connection.Flush();
    };
    co_await connection.Run(session.stop, [&] { return session.use(send); });
  }

  BrokerAddress address_;
  uint64_t parts_;
};

}  // namespace

absl::StatusOr<DestinationPtr> CreateBrokerDestination(const Json& config) {
  Options options(config, "a broker's sink");
  MR_ASSIGN_OR_RETURN(BrokerAddress address, BrokerAddress::Parse(options.Any("url").text()));
  MR_RETURN_IF_ERROR(address.CheckSubject(/*is_for_writing=*/true));
  const bool is_nats = address.kind == BrokerAddress::Kind::kNats;
  const uint64_t parts = is_nats ? options.Count("parts", 1).value_or(0) : 0;
  std::optional<std::string> key;
  if (address.kind != BrokerAddress::Kind::kMqtt) key = options.Text("partBy");
  MR_RETURN_IF_ERROR(options.Finish());
  if (is_nats && ((parts > 0) != key.has_value() ||
                  (parts > 0) != absl::StrContains(address.subject, kPartPlaceholder)))
    return BadOption(
        "to deal rows over subjects, a sink needs all of 'parts', 'partBy', and {part} in its "
        "subject");
  return std::make_shared<BrokerDestination>(std::move(address), parts, std::move(key));
}

}  // namespace millrace

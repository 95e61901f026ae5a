// An MQTT topic filter. The broker's session is the place, so a message is acknowledged only once
// it is stored. One that is stored and not yet acknowledged at a crash comes again.

#include <deque>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_split.h"
#include "native/base/random_name.h"
#include "native/net/mqtt/mqtt_connection.h"
#include "native/sources/brokers/broker_reader.h"

namespace millrace {
namespace {

// How long the broker holds messages for a reader that is away. One that keeps no place cannot come
// back to its session after a restart.
constexpr uint32_t kLastingSessionSeconds = 30 * 24 * 60 * 60;
constexpr uint32_t kPassingSessionSeconds = 60;

class MqttReader final : public BrokerReader {
 public:
  explicit MqttReader(const Context& context) : BrokerReader(context), filter_(address_) {
    client_ = address_.client.empty() ? "millrace" + RandomName().substr(1) : address_.client;
    if (filter_.subject.starts_with("$share/"))
      filter_.subject =
          std::vector<std::string>(absl::StrSplit(filter_.subject, absl::MaxSplits('/', 2))).back();
  }

  void Acknowledge(const Json& position) override {
    for (; !unacknowledged_.empty() &&
           received_ - unacknowledged_.size() < position["received"].count();
         unacknowledged_.pop_front())
      connection_->Acknowledge(unacknowledged_.front());
  }

 private:
  Json Place() const override {
    return Json::Object(
        {{"client", client_}, {"subscribed", has_subscribed_}, {"received", received_}});
  }

  void Restore(const Json& place) override {
    if (address_.client.empty()) client_ = place["client"].text();
    has_subscribed_ = place["subscribed"].is_true();
  }

  Task<> Connect(Attempt& attempt) override {
    if (!has_subscribed_) co_await Store();
    const bool lasts = sink().store() != nullptr || !address_.client.empty();
    MqttConnection connection(address_,
                              {client_, lasts ? kLastingSessionSeconds : kPassingSessionSeconds,
                               [this](const MqttPacket& packet) { Take(packet); }});
    connection.SetPace([this] { return sink().Room(); });
    connection_ = &connection;
    const absl::Cleanup forget = [this] { unacknowledged_.clear(); };
    co_await connection.Run(attempt.stop_token(), [&] { return Consume(attempt); });
  }

  Task<> Consume(Attempt& attempt) {
    co_await connection_->Subscribe();
    if (std::exchange(has_subscribed_, true) && !connection_->is_resumed())
      NoteGap(
          "the broker no longer had the session, so it kept nothing of what was published "
          "meanwhile");
    co_await Store();
    NoteOpened(attempt);
    const absl::Status outcome = co_await Settled(connection_->UntilItEnds());
    // So that a clean stop repeats nothing.
    co_await Store();
    co_await connection_->Drain();
    Must(outcome);
  }

  // A session that was named may have subscriptions from an earlier filter.
  void Take(const MqttPacket& packet) {
    if (packet.id != 0) {
      unacknowledged_.push_back(packet.id);
      ++received_;
    }
    const bool is_wanted = address_.client.empty() || filter_.Covers(packet.topic);
    Add({is_wanted ? packet.body : "", packet.topic});
  }

  BrokerAddress filter_;
  std::string client_;
  bool has_subscribed_ = false;
  uint64_t received_ = 0;  // Of those that need acknowledging, in this run.
  MqttConnection* connection_ = nullptr;
  std::deque<uint16_t> unacknowledged_;  // The last of those, if they came on this connection.
};

}  // namespace

std::unique_ptr<BrokerReader> CreateMqttReader(const BrokerReader::Context& context) {
  return std::make_unique<MqttReader>(context);
}

}  // namespace millrace

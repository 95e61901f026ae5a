// Every partition of a Kafka topic, from offsets that are the reader's own.

#include <algorithm>
#include <cmath>
#include <vector>

#include "native/net/kafka/kafka_client.h"
#include "native/sources/brokers/broker_reader.h"

namespace millrace {
namespace {

constexpr double kNewPartitionsMs = 10'000;

class KafkaReader final : public BrokerReader {
 public:
  using BrokerReader::BrokerReader;

 private:
  struct Partition {
    int64_t next = 0;
    double time = 0;  // Of the latest message read.
  };

  Json Place() const override {
    if (partitions_.empty()) return {};
    Json all = Json::Array();
    for (const auto& [next, time] : partitions_)
      all.Push(Json::Object({{"next", next}, {"time", time}}));
    return Json::Object({{"partitions", std::move(all)}});
  }

  void Restore(const Json& place) override {
    for (const Json& each : place["partitions"].items())
      partitions_.push_back({static_cast<int64_t>(each["next"].count()), each["time"].number()});
  }

  Task<> Connect(Attempt& attempt) override {
    return KafkaClient::Run(address_, KafkaClient::Role::kReader,
                            [&](KafkaClient& client) { return Consume(client, attempt); });
  }

  Task<> Consume(KafkaClient& client, Attempt& attempt) {
    int32_t started = co_await StartPartitions(client, 0);
    NoteOpened(attempt);
    for (double looked_ms = SteadyClockMs(); !attempt.stop_token().stop_requested();) {
      for (const KafkaClient::Event& event : co_await client.Poll()) {
        if (event.kind == KafkaClient::Event::Kind::kOutOfRange) {
          co_await Recover(client, event.partition);
        } else {
          Take(event);
        }
      }
      NoteLag(client, started);
      co_await sink().Room();
      if (SteadyClockMs() < looked_ms + kNewPartitionsMs) continue;
      started = co_await StartPartitions(client, started);
      looked_ms = SteadyClockMs();
    }
    throw Failure(Closed("this connection is closed"));
  }

  // Gives how many there are. One that is added to the topic later is read from its start.
  Task<int32_t> StartPartitions(KafkaClient& client, int32_t started) {
    const int32_t count = co_await client.CountPartitions();
    const double from = partitions_.empty() ? from_ : kStart;
    std::vector<Partition> added;
    for (auto i = static_cast<int32_t>(partitions_.size()); i < count; ++i) {
      const KafkaClient::Range range = co_await client.RangeOf(i);
      added.push_back({from == kStart ? range.first : range.end});
      if (std::isfinite(from)) added.back().next = co_await client.OffsetAt(i, from);
    }
    partitions_.insert(partitions_.end(), added.begin(), added.end());
    if (!added.empty()) co_await Store();
    for (; started < count; ++started) co_await client.Seek(started, partitions_[started].next);
    co_return started;
  }

  void Take(const KafkaClient::Event& event) {
    Partition& partition = partitions_.at(event.partition);
    if (event.offset < partition.next) return;
    partition.next = event.offset;
    if (event.kind != KafkaClient::Event::Kind::kMessage) return;
    partition = {event.offset + 1, std::fmax(partition.time, event.message.time)};
    Add(event.message);
  }

  Task<> Recover(KafkaClient& client, int32_t number) {
    const auto [first, end] = co_await client.RangeOf(number);
    Partition& partition = partitions_.at(number);
    if (partition.next < first) {
      NoteGap(absl::StrCat(first - partition.next, " messages of partition ", number,
                           " from offset ", partition.next, " were removed before they were read"));
      partition.next = first;
    } else if (partition.next > end) {
      NoteGap(absl::StrCat(
          "partition ", number, " ends at offset ", end, ", though ", partition.next,
          " had been reached, so it has been made again or has lost its end; reading goes "
          "on from the last message's time"));
      partition.next = co_await client.OffsetAt(number, partition.time + 1);
    }
    co_await Store();
    co_await client.Seek(number, partition.next);
  }

  void NoteLag(const KafkaClient& client, int32_t started) {
    int64_t lag = 0;
    for (int32_t i = 0; i < started; ++i)
      lag += std::max<int64_t>(client.EndOf(i) - partitions_[i].next, 0);
    host_.NoteLag(lag);
  }

  std::vector<Partition> partitions_;
};

}  // namespace

std::unique_ptr<BrokerReader> CreateKafkaReader(const BrokerReader::Context& context) {
  return std::make_unique<KafkaReader>(context);
}

}  // namespace millrace

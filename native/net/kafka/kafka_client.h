#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/common/provenance.h"
#include "native/base/loop.h"
#include "native/net/broker_address.h"

struct rd_kafka_s;
struct rd_kafka_topic_s;
struct rd_kafka_queue_s;
struct rd_kafka_message_s;

namespace millrace {

// A reader or writer of one topic. It joins no group and commits no offset, since its user keeps
// those. librdkafka's calls block, so they are made on a thread of its own. One task may use it at
// a time, and any call throws once every broker is out of reach.
class KafkaClient {
 public:
  enum class Role : uint8_t { kReader, kWriter };

  // The offsets that a partition has.
  struct Range {
    int64_t first = 0;
    int64_t end = 0;
  };

  struct Event {
    enum class Kind : uint8_t {
      kMessage,
      kEnd,         // The partition has no more for now. `offset` is its end.
      kOutOfRange,  // It does not have the offset that is next, and gives nothing until Seek().
    };

    Kind kind = Kind::kMessage;
    int32_t partition = 0;
    int64_t offset = 0;
    BrokerMessage message;
  };

  static constexpr size_t kMaxBytes = 1'000'000 - 1024;

  // Runs `use` with a new one.
  static Task<> Run(BrokerAddress address, Role role, std::function<Task<>(KafkaClient&)> use);

  Task<int32_t> CountPartitions();
  Task<Range> RangeOf(int32_t partition);

  // Of the first message from that time on, or else the end.
  Task<int64_t> OffsetAt(int32_t partition, double time);

  Task<> Seek(int32_t partition, int64_t offset);

  // Waits a moment at most. They last until the next call.
  Task<std::span<const Event>> Poll();

  // As last heard, or 0.
  int64_t EndOf(int32_t partition) const;

  // Returns once the brokers have them all. Each id goes in the header `id_name`.
  Task<> Write(std::span<const OutgoingMessage> messages, const char* id_name,
               const std::stop_token& stop);

 private:
  explicit KafkaClient(BrokerAddress address) : address_(std::move(address)) {}

  void Open(Role role);
  void Close();
  void FreeMessages();
  void Check(int error);
  void NoteError(int error, std::string_view reason);
  void ReadEvents();

  const BrokerAddress address_;
  rd_kafka_s* handle_ = nullptr;
  rd_kafka_topic_s* topic_ = nullptr;
  rd_kafka_queue_s* queue_ = nullptr;
  std::vector<int32_t> started_;
  std::vector<rd_kafka_message_s*> messages_;
  std::vector<Event> events_;
  std::string last_trouble_;  // With any one broker.
  absl::Status failure_;
  Loop thread_;
};

}  // namespace millrace

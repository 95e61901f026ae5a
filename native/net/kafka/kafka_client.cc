#include "native/net/kafka/kafka_client.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "native/net/kafka/kafka_library.h"
#include "native/net/supervisor.h"

namespace millrace {
namespace {

constexpr int kKafkaAnswerMs = 4000;
constexpr int kKafkaPollMs = 100;
constexpr size_t kMessagesPerPoll = 4096;

std::map<std::string, std::string> KafkaSettings(const BrokerAddress& address,
                                                 KafkaClient::Role role) {
  const auto append_host = [](std::string* out, const Endpoint& host) {
    *out += host.ToString().substr(host.scheme.size() + 3);
  };
  std::map<std::string, std::string> settings = {
      {"bootstrap.servers", absl::StrJoin(address.hosts, ",", append_host)},
      {"client.id", "millrace"},
      {"log_level", "0"},
      {"allow.auto.create.topics", "false"},
      {"security.protocol",
       absl::StrCat(address.user ? "sasl_" : "", address.tls ? "ssl" : "plaintext")}};
  if (address.user) {
    settings.insert({{"sasl.mechanism", address.mechanism},
                     {"sasl.username", *address.user},
                     {"sasl.password", address.password.value_or("")}});
  }
  if (address.tls) {
    const char* authorities = std::getenv("SSL_CERT_FILE");
    settings["ssl.ca.location"] = authorities != nullptr ? authorities : "probe";
  }
  if (role == KafkaClient::Role::kWriter) {
    settings.insert({{"enable.idempotence", "true"},
                     {"partitioner", "murmur2_random"},
                     {"message.timeout.ms", "30000"}});
  } else {
    settings.insert({{"auto.offset.reset", "error"},
                     {"auto.commit.enable", "false"},
                     {"enable.auto.commit", "false"},
                     {"enable.partition.eof", "true"},
                     {"check.crcs", "true"},
                     {"fetch.wait.max.ms", "100"},
                     {"fetch.queue.backoff.ms", "5"},
                     {"queued.max.messages.kbytes", "16384"}});
  }
  return settings;
}

std::string_view ViewOf(const void* bytes, size_t size) {
  return {static_cast<const char*>(bytes), size};
}

}  // namespace

Task<> KafkaClient::Run(BrokerAddress address, Role role, std::function<Task<>(KafkaClient&)> use) {
  KafkaClient client(std::move(address));
  absl::Status outcome = co_await Settled(client.thread_.Call([&] { client.Open(role); }));
  if (outcome.ok()) outcome = co_await Settled(use(client));
  co_await client.thread_.Call([&] { client.Close(); });
  Must(outcome);
}

void KafkaClient::Open(Role role) {
  std::unique_ptr<rd_kafka_conf_t, void (*)(rd_kafka_conf_t*)> conf(MR_KAFKA(conf_new)(),
                                                                    MR_KAFKA(conf_destroy));
  std::array<char, 512> reason{};
  for (const auto& [name, value] : KafkaSettings(address_, role)) {
    // An older version may not know one that is only for speed.
    if (MR_KAFKA(conf_set)(conf.get(), name.c_str(), value.c_str(), reason.data(), reason.size()) ==
        RD_KAFKA_CONF_INVALID)
      throw Failure(Unsupported("this librdkafka cannot set ", name, " as is needed"));
  }
  MR_KAFKA(conf_set_opaque)(conf.get(), this);
  MR_KAFKA(conf_set_log_cb)(conf.get(), nullptr);
  MR_KAFKA(conf_set_error_cb)(conf.get(), [](rd_kafka_t*, int error, const char* text, void* self) {
    static_cast<KafkaClient*>(self)->NoteError(error, text);
  });
  MR_KAFKA(
      conf_set_dr_msg_cb)(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* sent, void* self) {
    if (sent->err == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    static_cast<KafkaClient*>(self)->failure_.Update(ConnectFailed(MR_KAFKA(err2str)(sent->err)));
  });
  handle_ = MR_KAFKA(new)(role == Role::kReader ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER, conf.get(),
                          reason.data(), reason.size());
  if (handle_ == nullptr) throw Failure(ConnectRefused(reason.data()));
  std::ignore = conf.release();
  topic_ = MR_KAFKA(topic_new)(handle_, address_.subject.c_str(), nullptr);
  if (topic_ == nullptr)
    throw Failure(BadOption(Quoted(address_.subject), " is not a valid topic"));
  queue_ = MR_KAFKA(queue_new)(handle_);
}

void KafkaClient::Close() {
  if (handle_ == nullptr) return;
  FreeMessages();
  for (const int32_t partition : started_) MR_KAFKA(consume_stop)(topic_, partition);
  if (queue_ != nullptr) MR_KAFKA(queue_destroy)(queue_);
  if (topic_ != nullptr) MR_KAFKA(topic_destroy)(topic_);
  MR_KAFKA(destroy)(handle_);
}

// The library itself gets over the loss of one broker of several.
void KafkaClient::NoteError(int error, std::string_view reason) {
  const std::string text = Excerpt(reason, 2 * kMaxSampleBytes);
  if (error == RD_KAFKA_RESP_ERR__AUTHENTICATION) {
    failure_.Update(ConnectRefused("it does not accept the user, password or mechanism: " + text));
  } else if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    failure_.Update(
        ConnectFailed("cannot reach any broker", last_trouble_.empty() ? "" : ": ", last_trouble_));
  } else if (error == RD_KAFKA_RESP_ERR__FATAL) {
    failure_.Update(ConnectFailed(text));
  } else {
    last_trouble_ = MR_KAFKA(err2str)(static_cast<rd_kafka_resp_err_t>(error));
    if (error == RD_KAFKA_RESP_ERR__SSL) last_trouble_ = text;
  }
}

void KafkaClient::Check(int error) {
  while (MR_KAFKA(poll)(handle_, 0) > 0) {
  }
  Must(failure_);
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || error == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC)
    throw Failure(absl::NotFoundError("Kafka has no topic " + Quoted(address_.subject)));
  if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
    throw Failure(ConnectRefused("this user may not use the topic " + Quoted(address_.subject)));
  throw Failure(ConnectFailed(MR_KAFKA(err2str)(static_cast<rd_kafka_resp_err_t>(error))));
}

Task<int32_t> KafkaClient::CountPartitions() {
  return thread_.Call([this] {
    const rd_kafka_metadata_t* metadata = nullptr;
    const int error = MR_KAFKA(metadata)(handle_, 0, topic_, &metadata, kKafkaAnswerMs);
    const absl::Cleanup free = [&] {
      if (metadata != nullptr) MR_KAFKA(metadata_destroy)(metadata);
    };
    Check(error);
    Check(metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC);
    return int32_t{metadata->topics[0].partition_cnt};
  });
}

Task<KafkaClient::Range> KafkaClient::RangeOf(int32_t partition) {
  return thread_.Call([=, this] {
    Range range;
    Check(MR_KAFKA(query_watermark_offsets)(handle_, address_.subject.c_str(), partition,
                                            &range.first, &range.end, kKafkaAnswerMs));
    return range;
  });
}

Task<int64_t> KafkaClient::OffsetAt(int32_t partition, double time) {
  const int64_t end = (co_await RangeOf(partition)).end;
  co_return co_await thread_.Call([&] {
    rd_kafka_topic_partition_list_t* const list = MR_KAFKA(topic_partition_list_new)(1);
    const absl::Cleanup free = [&] { MR_KAFKA(topic_partition_list_destroy)(list); };
    MR_KAFKA(topic_partition_list_add)(list, address_.subject.c_str(), partition)->offset =
        static_cast<int64_t>(std::max(time, 0.0));
    Check(MR_KAFKA(offsets_for_times)(handle_, list, kKafkaAnswerMs));
    Check(list->elems[0].err);
    return list->elems[0].offset >= 0 ? list->elems[0].offset : end;
  });
}

Task<> KafkaClient::Seek(int32_t partition, int64_t offset) {
  return thread_.Call([=, this] {
    if (std::erase(started_, partition) > 0) MR_KAFKA(consume_stop)(topic_, partition);
    if (MR_KAFKA(consume_start_queue)(topic_, partition, offset, queue_) != 0)
      Check(MR_KAFKA(last_error)());
    started_.push_back(partition);
  });
}

int64_t KafkaClient::EndOf(int32_t partition) const {
  Range range;
  MR_KAFKA(get_watermark_offsets)(handle_, address_.subject.c_str(), partition, &range.first,
                                  &range.end);
  return std::max<int64_t>(range.end, 0);
}

void KafkaClient::FreeMessages() {
  for (rd_kafka_message_t* message : messages_) MR_KAFKA(message_destroy)(message);
  messages_.clear();
  events_.clear();
}

// A call for a whole batch would wait until that is full.
void KafkaClient::ReadEvents() {
  FreeMessages();
  Check(RD_KAFKA_RESP_ERR_NO_ERROR);
  rd_kafka_message_t* const first = MR_KAFKA(consume_queue)(queue_, kKafkaPollMs);
  if (first == nullptr) return;
  messages_.assign(kMessagesPerPoll, first);
  const ssize_t more =
      MR_KAFKA(consume_batch_queue)(queue_, 0, &messages_[1], messages_.size() - 1);
  messages_.resize(1 + std::max<ssize_t>(more, 0));

  for (const rd_kafka_message_t* each : messages_) {
    Event& event = events_.emplace_back(Event::Kind::kMessage, each->partition, each->offset);
    if (each->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      event.kind = Event::Kind::kEnd;
    } else if (each->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      event.kind = Event::Kind::kOutOfRange;
    } else if (each->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      Check(each->err);
    } else {
      const int64_t time = MR_KAFKA(message_timestamp)(each, nullptr);
      event.message = {ViewOf(each->payload, each->len), address_.subject,
                       ViewOf(each->key, each->key_len),
                       time >= 0 ? static_cast<double>(time) : kMissing};
    }
  }
}

Task<std::span<const KafkaClient::Event>> KafkaClient::Poll() {
  co_await thread_.Call([this] { ReadEvents(); });
  co_return events_;
}

Task<> KafkaClient::Write(std::span<const OutgoingMessage> messages, const char* id_name,
                          const std::stop_token& stop) {
  return thread_.Call([=, this] {
    for (const OutgoingMessage& each : messages) {
      Check(MR_KAFKA(producev)(
          handle_, RD_KAFKA_VTYPE_RKT, topic_, RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY,
          RD_KAFKA_VTYPE_VALUE, each.body.data(), each.body.size(), RD_KAFKA_VTYPE_KEY,
          each.key ? each.key->data() : nullptr, each.key ? each.key->size() : 0,
          RD_KAFKA_VTYPE_HEADER, id_name, each.id.data(), std::ssize(each.id), RD_KAFKA_VTYPE_END));
    }
    while (MR_KAFKA(flush)(handle_, kKafkaPollMs) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      Must(failure_);
      if (stop.stop_requested()) throw Failure(Closed("this connection is closed"));
    }
    Must(failure_);
  });
}

}  // namespace millrace

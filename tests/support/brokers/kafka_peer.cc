// librdkafka's mock cluster of three brokers, with that library's own producer and consumer. It
// prints the brokers' addresses, and then obeys a command a line, answering each with "done".
//
//   topic NAME PARTITIONS
//   send NAME KEY HEX       "-" is no key, or no body. It is not answered.
//   flush
//   down, up                All the brokers.
//   read NAME PARTITIONS    Prints each message as: id key hex
//   discard NAME PARTITIONS

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <cstdlib>
#include <initializer_list>
#include <iostream>
#include <string>
#include <utility>

namespace {

constexpr int kBrokers = 3;
constexpr int kPatienceMs = 60'000;

void Require(bool holds) {
  if (!holds) std::abort();
}

rd_kafka_t* Open(rd_kafka_type_t type,
                 std::initializer_list<std::pair<const char*, const char*>> settings) {
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  rd_kafka_conf_set_log_cb(conf, nullptr);
  for (const auto& [name, value] : settings)
    Require(rd_kafka_conf_set(conf, name, value, nullptr, 0) == RD_KAFKA_CONF_OK);
  std::array<char, 512> reason{};
  rd_kafka_t* handle = rd_kafka_new(type, conf, reason.data(), reason.size());
  Require(handle != nullptr);
  return handle;
}

std::string TextOf(const void* bytes, size_t size) {
  return bytes != nullptr ? std::string(static_cast<const char*>(bytes), size) : "-";
}

void Print(const rd_kafka_message_t& message) {
  rd_kafka_headers_t* headers = nullptr;
  const void* id = nullptr;
  size_t size = 0;
  if (rd_kafka_message_headers(&message, &headers) == 0)
    rd_kafka_header_get_last(headers, "millrace-id", &id, &size);
  std::cout << TextOf(id, size) << ' ' << TextOf(message.key, message.key_len) << ' '
            << boost::algorithm::hex(TextOf(message.payload, message.len)) << '\n';
}

void Read(const char* brokers, const std::string& name, int partitions, bool prints) {
  rd_kafka_t* consumer = Open(RD_KAFKA_CONSUMER, {{"bootstrap.servers", brokers},
                                                  {"enable.partition.eof", "true"},
                                                  {"check.crcs", "true"},
                                                  {"fetch.wait.max.ms", "10"},
                                                  {"fetch.queue.backoff.ms", "5"}});
  rd_kafka_topic_t* topic = rd_kafka_topic_new(consumer, name.c_str(), nullptr);
  rd_kafka_queue_t* queue = rd_kafka_queue_new(consumer);
  for (int i = 0; i < partitions; ++i)
    rd_kafka_consume_start_queue(topic, i, RD_KAFKA_OFFSET_BEGINNING, queue);
  for (int ended = 0; ended < partitions;) {
    rd_kafka_message_t* message = rd_kafka_consume_queue(queue, kPatienceMs);
    Require(message != nullptr);
    ended += message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (prints && message->err == RD_KAFKA_RESP_ERR_NO_ERROR) Print(*message);
    rd_kafka_message_destroy(message);
  }
  std::cout << "done\n" << std::flush;
  for (int i = 0; i < partitions; ++i) rd_kafka_consume_stop(topic, i);
  rd_kafka_queue_destroy(queue);
  rd_kafka_topic_destroy(topic);
  rd_kafka_destroy(consumer);
}

void Send(rd_kafka_t* producer, const std::string& name, const std::string& key,
          const std::string& hex) {
  const std::string body = hex == "-" ? "" : boost::algorithm::unhex(hex);
  const bool has_key = key != "-";
  while (rd_kafka_producev(producer, RD_KAFKA_VTYPE_TOPIC, name.c_str(), RD_KAFKA_VTYPE_MSGFLAGS,
                           RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_VALUE,
                           hex == "-" ? nullptr : body.data(), body.size(), RD_KAFKA_VTYPE_KEY,
                           has_key ? key.data() : nullptr, has_key ? key.size() : 0,
                           RD_KAFKA_VTYPE_END) == RD_KAFKA_RESP_ERR__QUEUE_FULL)
    rd_kafka_poll(producer, 1);
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): a test that sends bad hexadecimal should fail.
  std::ios::sync_with_stdio(false);
  rd_kafka_mock_cluster_t* cluster =
      rd_kafka_mock_cluster_new(Open(RD_KAFKA_PRODUCER, {}), kBrokers);
  const char* brokers = rd_kafka_mock_cluster_bootstraps(cluster);
  rd_kafka_t* producer = Open(RD_KAFKA_PRODUCER, {{"bootstrap.servers", brokers},
                                                  {"enable.idempotence", "true"},
                                                  {"reconnect.backoff.max.ms", "200"},
                                                  {"sticky.partitioning.linger.ms", "0"}});
  std::cout << brokers << '\n' << std::flush;
  for (std::string command, name; std::cin >> command;) {
    int count = 0;
    if (command == "send") {
      std::string key;
      std::string hex;
      std::cin >> name >> key >> hex;
      Send(producer, name, key, hex);
      continue;
    }
    if (command == "read" || command == "discard") {
      std::cin >> name >> count;
      Read(brokers, name, count, command == "read");
      continue;
    }
    if (command == "topic" && std::cin >> name >> count)
      rd_kafka_mock_topic_create(cluster, name.c_str(), count, kBrokers);
    if (command == "flush") Require(rd_kafka_flush(producer, kPatienceMs) == 0);
    for (int broker = 1; broker <= kBrokers; ++broker) {
      if (command == "down") rd_kafka_mock_broker_set_down(cluster, broker);
      if (command == "up") rd_kafka_mock_broker_set_up(cluster, broker);
    }
    std::cout << "done\n" << std::flush;
  }
  std::_Exit(0);
}

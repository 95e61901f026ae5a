// A plain subject, which gives what is published while it is connected.

#include "native/net/nats/nats_connection.h"
#include "native/sources/brokers/broker_reader.h"

namespace millrace {
namespace {

class NatsReader final : public BrokerReader {
 public:
  using BrokerReader::BrokerReader;

 private:
  Task<> Connect(Attempt& attempt) override {
    NatsConnection connection(address_);
    connection.SetPace([this] { return sink().Room(); });
    co_await connection.Run(attempt.stop_token(), [&]() -> Task<> {
      const NatsConnection::Subscription subscription = connection.Subscribe(
          address_.subject, [this](const NatsMessage& each) { Add({each.body, each.subject}); });
      co_await connection.Flush();
      NoteOpened(attempt);
      co_await connection.UntilItEnds();
    });
  }
};

}  // namespace

std::unique_ptr<BrokerReader> CreateNatsReader(const BrokerReader::Context& context) {
  return std::make_unique<NatsReader>(context);
}

}  // namespace millrace

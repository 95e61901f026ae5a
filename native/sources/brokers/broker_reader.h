#pragma once

#include <memory>

#include "native/net/broker_address.h"
#include "native/sources/source.h"

namespace millrace {

// What the readers of brokers share. All the messages, of any number of connections, are one input.
class BrokerReader : public SourceReader {
 public:
  static constexpr double kStart = -kInfinity;
  static constexpr double kNow = kInfinity;

  struct Context {
    const BrokerAddress& address;
    double from;  // Where to begin if there is no position.
    SourceHost& host;
  };

  explicit BrokerReader(const Context& context)
      : address_(context.address), from_(context.from), host_(context.host) {}

  Task<> Read(SourceSink& sink, std::stop_token stop) final;
  Json Position() final;

 protected:
  using Attempt = ConnectionSupervisor::Attempt;

  // One connection, which throws however it ends. NotFound is for what the broker may yet be given.
  virtual Task<> Connect(Attempt& attempt) = 0;

  // An object that says where it stands after the last Add(), or null. Journals keep it.
  virtual Json Place() const { return {}; }
  virtual void Restore(const Json& /*place*/) {}

  void Add(BrokerMessage message);

  // Returns once the place is stored, if places are.
  Task<> Store();

  // No message from now on can be missed.
  void NoteOpened(Attempt& attempt);

  void NoteGap(std::string_view what);

  SourceSink& sink() { return *sink_; }

  const BrokerAddress& address_;
  const double from_;
  SourceHost& host_;

 private:
  Task<> TryToConnect(Attempt& attempt);

  SourceSink* sink_ = nullptr;
  Json framer_;
  bool was_open_ = false;
};

std::unique_ptr<BrokerReader> CreateNatsReader(const BrokerReader::Context& context);
std::unique_ptr<BrokerReader> CreateJetStreamReader(const BrokerReader::Context& context);
std::unique_ptr<BrokerReader> CreateKafkaReader(const BrokerReader::Context& context);
std::unique_ptr<BrokerReader> CreateMqttReader(const BrokerReader::Context& context);

}  // namespace millrace

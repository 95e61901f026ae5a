#include "native/sources/brokers/broker_source.h"

#include <utility>

#include "absl/strings/match.h"
#include "core/base/options.h"
#include "core/base/time/time_text.h"
#include "native/sources/brokers/broker_reader.h"

namespace millrace {
namespace {

// Whether it keeps messages for any reader to go back to.
bool HasHistory(const BrokerAddress& address) {
  return address.kind == BrokerAddress::Kind::kKafka || !address.stream.empty();
}

class BrokerSource final : public Source {
 public:
  BrokerSource(BrokerAddress address, double from)
      : Source({.name = address.Shown(),
                .extent = Extent::kEndless,
                .has_position = HasHistory(address) || address.kind == BrokerAddress::Kind::kMqtt,
                .identity = address.Identity()}),
        address_(std::move(address)),
        from_(from) {}

  Task<> Open(SourceHost& host) const override {
    const std::unique_ptr<BrokerReader> reader = ChooseReader()({address_, from_, host});
    co_await host.Run(*reader, host.stop_token());
  }

 private:
  decltype(&CreateNatsReader) ChooseReader() const {
    if (address_.kind == BrokerAddress::Kind::kKafka) return CreateKafkaReader;
    if (address_.kind == BrokerAddress::Kind::kMqtt) return CreateMqttReader;
    return address_.stream.empty() ? CreateNatsReader : CreateJetStreamReader;
  }

  BrokerAddress address_;
  double from_;
};

absl::StatusOr<double> ReadFrom(const std::optional<std::string>& given,
                                const BrokerAddress& address) {
  if (!given) return HasHistory(address) ? BrokerReader::kStart : BrokerReader::kNow;
  if (given == "now") return BrokerReader::kNow;
  if (!HasHistory(address)) {
    return BadOption(
        address.Shown(), " keeps no history, so it can be read only from 'now'",
        address.kind == BrokerAddress::Kind::kNats ? "; for JetStream, add ?stream=NAME" : "");
  }
  if (given == "start") return BrokerReader::kStart;
  if (const std::optional<double> time = ParseTime(*given)) return *time;
  return BadOption("'from' must be 'start', 'now' or a time such as 2026-01-31T09:00:00Z, not ",
                   Quoted(*given));
}

}  // namespace

absl::StatusOr<SourcePtr> CreateBrokerSource(const SourceSpec& spec) {
  Options options(spec.config, "a broker's source");
  options.Text("url");
  const std::optional<std::string> given = spec.typed() ? spec.flags.from : options.Text("from");
  MR_RETURN_IF_ERROR(options.Finish());
  MR_ASSIGN_OR_RETURN(BrokerAddress address, BrokerAddress::Parse(spec.address));
  MR_RETURN_IF_ERROR(address.CheckSubject(/*is_for_writing=*/false));
  if (absl::StrContains(address.subject, kPartPlaceholder))
    return BadOption("{part} is for a server's source that has 'parts'; to read them all, write *");
  MR_ASSIGN_OR_RETURN(const double from, ReadFrom(given, address));
  return std::make_shared<BrokerSource>(std::move(address), from);
}

}  // namespace millrace

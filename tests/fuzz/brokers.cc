// What a NATS server or an MQTT broker sends, and the addresses of brokers.

#include <array>

#include "native/net/broker_address.h"
#include "native/net/mqtt/mqtt_packet.h"
#include "native/net/nats/nats_packet.h"
#include "tests/fuzz/target.h"

namespace millrace::fuzz {
namespace {

// A packet is read the same whatever follows it, and is awaited while any of it is lacking.
template <typename Packet>
void ReadPackets(std::string_view input) {
  for (auto packet = Packet::Parse(input); packet.ok() && packet->size > 0;
       packet = Packet::Parse(input)) {
    const std::string alone(input.substr(0, packet->size));
    Expect(alone.size() == packet->size && Packet::Parse(alone).value().size == alone.size());
    for (const size_t cut : {alone.size() / 2, alone.size() - 1})
      Expect(Packet::Parse(std::string_view(alone).substr(0, cut)).value().size == 0);
    input.remove_prefix(alone.size());
  }
}

// No password shows, however the address is mistyped around it.
void ReadAddress(std::string_view input) {
  constexpr std::string_view kSecret = "s3cr3t";
  if (input.find("s3") != std::string_view::npos || input.find('%') != std::string_view::npos)
    return;
  const size_t middle = input.size() / 2;
  const absl::StatusOr<BrokerAddress> address = BrokerAddress::Parse(
      absl::StrCat(input.substr(0, middle), ":", kSecret, "@", input.substr(middle)));
  const std::string shown = address.ok() ? absl::StrCat(address->Shown(), address->Identity(),
                                                        address->CheckSubject(false).message())
                                         : std::string(address.status().message());
  Expect(shown.find(kSecret) == std::string::npos);
}

void RunBrokers(std::string_view input) {
  constexpr std::array kReaders = {ReadPackets<NatsPacket>, ReadPackets<MqttPacket>, ReadAddress};
  const size_t choice = TakeChoice(input, kReaders.size());
  kReaders[choice](input);
}

Seeds BrokerSeeds() {
  using std::string_literals::operator""s;
  return UnderEachChoice(
      3,
      {"INFO {}\r\nPING\r\nMSG a.b 1 r 2\r\nhi\r\nHMSG a 2 16 17\r\nNATS/1.0 503\r\n\r\nx\r\n-ERR "
       "'no'\r\n",
       "\x20\x09\x01\x00\x06\x21\x00\x14\x22\x00\x0A\x32\x08\x00\x01t\x00\x07\x00hi\x90\x04\x00\x01\x00\x01\x40\x02\x00\x01\xD0\x00"s,
       "nats://its-user-namea,[::1]:5/x.*?tls", "mqtts://the-useri/a/+/#?client"});
}

}  // namespace

Target BrokersTarget() { return {BrokerSeeds, RunBrokers}; }

}  // namespace millrace::fuzz

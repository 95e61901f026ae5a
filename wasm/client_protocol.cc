// A client's side of the server's protocol.

#include "core/protocol/client_protocol.h"

#include "core/protocol/target.h"
#include "wasm/bridge.h"

namespace millrace::wasm {

template <>
struct Conversion<ClientProtocol::Event::Kind>
    : NamedEnum<ClientProtocol::Event::Kind, ClientProtocol::Event::kKindNames> {};

namespace {

struct ProtocolEvent {
  ClientProtocol::Event::Kind kind = ClientProtocol::Event::Kind::kNothing;
  double id = 0;
  Json value;
};

// `token` is JSON text.
absl::StatusOr<Json> ServerTarget(const std::string& address, const std::string& token) {
  MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(token));
  MR_ASSIGN_OR_RETURN(const Json target, ClientProtocol::TargetFor(address, parsed));
  return CheckTarget(target, /*binary=*/false);
}

absl::StatusOr<double> AskServer(ClientProtocol& protocol, const std::string& request,
                                 const Input& body) {
  MR_ASSIGN_OR_RETURN(Json parsed, Json::Parse(request));
  MR_ASSIGN_OR_RETURN(const uint64_t id, protocol.Ask(std::move(parsed), body.view()));
  return static_cast<double>(id);
}

void Withdraw(ClientProtocol& protocol, double id) { protocol.Withdraw(static_cast<uint64_t>(id)); }

void Pull(ClientProtocol& protocol, double id) { protocol.Pull(static_cast<uint64_t>(id)); }

absl::StatusOr<ProtocolEvent> Receive(ClientProtocol& protocol, const Input& head) {
  MR_ASSIGN_OR_RETURN(ClientProtocol::Event event, protocol.Receive(head.view()));
  return ProtocolEvent{event.kind, static_cast<double>(event.id), std::move(event.value)};
}

std::vector<Bytes> TakeOutgoing(ClientProtocol& protocol) {
  std::vector<Bytes> messages;
  for (std::string& message : protocol.TakeOutgoing()) messages.push_back({std::move(message)});
  return messages;
}

absl::StatusOr<Bytes> WatchedRows(const ClientProtocol& protocol, double id) {
  MR_ASSIGN_OR_RETURN(std::string rows, protocol.Rows(static_cast<uint64_t>(id)));
  return Bytes{std::move(rows)};
}

}  // namespace

EMSCRIPTEN_BINDINGS(client_protocol) {
  Conversion<ClientProtocol::Event::Kind>::Register();
  emscripten::value_object<ProtocolEvent>("ProtocolEvent")
      .field("kind", &ProtocolEvent::kind)
      .field("id", &ProtocolEvent::id)
      .field("value", &ProtocolEvent::value);
  emscripten::class_<ClientProtocol>("ClientProtocol")
      .constructor()
      .class_function("targetFor(address, token)", &ServerTarget)
      .function("ask(request, body)", &AskServer)
      .function("withdraw(id)", &Withdraw)
      .function("pull(id)", &Pull)
      .function("receive(head)", &Receive)
      .function("disconnected", &ClientProtocol::Disconnected)
      .function("takeOutgoing", &TakeOutgoing)
      .function("rows(id)", &WatchedRows);
}

}  // namespace millrace::wasm

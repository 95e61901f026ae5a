#include "native/net/nats/nats_connection.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "native/base/random_name.h"
#include "native/net/supervisor.h"

namespace millrace {
namespace {

constexpr std::string_view kHeadersStart = "NATS/1.0\r\n";

absl::Status StatusOfNatsError(std::string_view text) {
  if (absl::StrContainsIgnoreCase(text, "Authorization Violation"))
    return ConnectRefused("it does not accept the user, password or token, or needs one");
  const std::string message = absl::StrCat("it said ", Excerpt(text, kMaxSampleBytes));
  return absl::StrContainsIgnoreCase(text, "Permissions Violation") ? ConnectRefused(message)
                                                                    : ConnectFailed(message);
}

}  // namespace

std::string NatsConnection::NewInbox() { return "_INBOX." + RandomName(); }

// TLS begins after the server's INFO.
Task<> NatsConnection::Greet() {
  while (info_.is_null()) co_await Receive();
  const bool needs_tls = info_["tls_required"].is_true();
  if (address().tls && !needs_tls && !info_["tls_available"].is_true())
    throw Failure(ConnectRefused("it does not offer TLS"));
  if (address().tls || needs_tls) co_await StartTls();

  Json hello = Json::Object({{"verbose", false},
                             {"pedantic", false},
                             {"headers", true},
                             {"no_responders", true},
                             {"protocol", 1},
                             {"lang", "c++"},
                             {"name", "millrace"},
                             {"version", MILLRACE_VERSION}});
  if (address().user) hello.Add(address().password ? "user" : "auth_token", *address().user);
  if (address().password) hello.Add("pass", *address().password);
  absl::StrAppend(&Outgoing(), "CONNECT ", hello.Write(), "\r\n");
  Ping();
  while (pongs_ == 0) co_await Receive();
}

void NatsConnection::Ping() {
  Outgoing() += "PING\r\n";
  ++pings_;
}

Task<> NatsConnection::Flush() {
  Ping();
  co_await Until([this, wanted = pings_] { return pongs_ >= wanted; });
}

size_t NatsConnection::max_bytes() const {
  return std::max<size_t>(info_["max_payload"].count(), kKiB) - kHeadersStart.size() - 2;
}

size_t NatsConnection::Handle(std::string_view bytes) {
  const absl::StatusOr<NatsPacket> packet = NatsPacket::Parse(bytes);
  if (!packet.ok()) throw Failure(ConnectRefused(packet.status().message()));
  switch (packet->kind) {
    using enum NatsPacket::Kind;
    case kMessage:
      if (const auto found = handlers_.find(packet->message.subscription); found != handlers_.end())
        found->second(packet->message);
      break;
    case kInfo:
      if (info_.is_null()) info_ = Json::Parse(packet->text).value_or(Json::Object());
      break;
    case kPing: Outgoing() += "PONG\r\n"; break;
    case kPong: ++pongs_; break;
    case kError: throw Failure(StatusOfNatsError(packet->text));
    case kOk: break;
  }
  return packet->size;
}

NatsConnection::Subscription NatsConnection::Subscribe(std::string_view subject, Handler handler) {
  const uint64_t id = ++last_id_;
  handlers_[id] = std::move(handler);
  absl::StrAppend(&Outgoing(), "SUB ", subject, " ", id, "\r\n");
  return {nullptr, [this, id](void* /*nothing*/) {
            handlers_.erase(id);
            absl::StrAppend(&Outgoing(), "UNSUB ", id, "\r\n");
          }};
}

void NatsConnection::Publish(std::string_view subject, std::string_view body,
                             std::string_view reply, std::string_view headers) {
  std::string& out = Outgoing();
  absl::StrAppend(&out, headers.empty() ? "PUB " : "HPUB ", subject, " ", reply,
                  reply.empty() ? "" : " ");
  if (headers.empty()) return absl::StrAppend(&out, body.size(), "\r\n", body, "\r\n");
  const size_t size = kHeadersStart.size() + headers.size() + 2;
  absl::StrAppend(&out, size, " ", size + body.size(), "\r\n", kHeadersStart, headers, "\r\n", body,
                  "\r\n");
}

NatsConnection::Ticket NatsConnection::Request(std::string_view subject, std::string_view body,
                                               std::string_view headers) {
  if (inbox_.empty()) {
    inbox_ = NewInbox() + ".";
    to_inbox_ = Subscribe(inbox_ + "*", [this](const NatsMessage& message) { NoteReply(message); });
  }
  const uint64_t id = ++last_id_;
  Publish(subject, body, absl::StrCat(inbox_, id), headers);
  return {&replies_[id], [this, id](std::optional<Reply>* /*reply*/) { replies_.erase(id); }};
}

void NatsConnection::NoteReply(const NatsMessage& message) {
  uint64_t id = 0;
  if (!ReadWhole(absl::StripPrefix(message.subject, inbox_), id)) return;
  if (const auto found = replies_.find(id); found != replies_.end() && !found->second)
    found->second = {message.status() == 503, std::string(message.body)};
}

Task<std::optional<NatsConnection::Reply>> NatsConnection::ReplyTo(Ticket ticket, double ms) {
  co_await Until([&] { return ticket->has_value(); }, ms);
  co_return std::move(*ticket);
}

}  // namespace millrace

#include "core/protocol/client_protocol.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/limits.h"

namespace millrace {
namespace {

constexpr int kMissedBeats = 3;

bool HasOp(const Json& request, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, request["op"].text()) > 0;
}

bool IsSubscription(const Json& request) {
  return HasOp(request, {"watch", "status", "alerts", "progress", "sourceProgress", "events",
                         "snapshot", "view"});
}

}  // namespace

absl::StatusOr<Json> ClientProtocol::TargetFor(std::string_view address, const Json& token) {
  if (!absl::StartsWithIgnoreCase(address, "http://") &&
      !absl::StartsWithIgnoreCase(address, "https://")) {
    return BadOption("a server's address must start with http:// or https://");
  }
  if (address.find_first_of("?#@") != std::string_view::npos)
    return BadOption("a server's address takes no query or credentials; use the option 'token'");
  const std::string_view rest = absl::StripSuffix(address.substr(sizeof("http") - 1), "/");
  return Json::Object(
      {{"url", absl::StrCat("ws", rest, "/ws?protocol=", kProtocolVersion)}, {"token", token}});
}

absl::StatusOr<uint64_t> ClientProtocol::Ask(Json request, std::string_view body) {
  const uint64_t id = ++last_id_;
  request.Set("id", id);
  // The server would hang up on it, and it would be sent again for ever. Resuming adds a field.
  constexpr size_t kSpareBytes = 64;
  if (request.Write().size() + body.size() + kSpareBytes > kMaxRequestBytes)
    return LimitExceeded("the request is larger than the limit of 4 MiB; send it in parts");
  if (IsSubscription(request) &&
      std::cmp_greater_equal(
          std::ranges::count_if(
              requests_, [](const auto& entry) { return IsSubscription(entry.second.head); }),
          kMaxSubscriptions))
    return LimitExceeded("this client has the limit of ", kMaxSubscriptions, " subscriptions");
  Put(id, requests_[id] = {std::move(request), std::string(body)});
  return id;
}

void ClientProtocol::Withdraw(uint64_t id) {
  if (requests_.erase(id) > 0) Signal("cancel", id);
}

void ClientProtocol::Pull(uint64_t id) {
  const auto found = requests_.find(id);
  if (found != requests_.end() && !std::exchange(found->second.pulling, true)) Signal("pull", id);
}

void ClientProtocol::Put(uint64_t id, const Request& request) {
  if (!online_) return;
  outgoing_.push_back(
      absl::StrCat(request.head.Write(), request.body.empty() ? "" : "\n", request.body));
  if (request.pulling) Signal("pull", id);
}

void ClientProtocol::Signal(std::string_view op, uint64_t id) {
  if (online_) outgoing_.push_back(Json::Object({{"op", op}, {"of", id}}).Write());
}

void ClientProtocol::Disconnected() {
  online_ = false;
  outgoing_.clear();
  // A snapshot was the connection's, and a new one would not have the same rows.
  std::erase_if(requests_, [](const auto& entry) {
    return entry.second.answered && entry.second.head["op"].text() == "snapshot";
  });
  for (auto& [id, request] : requests_) request.fold.AwaitSnapshot();
}

absl::StatusOr<ClientProtocol::Event> ClientProtocol::Receive(std::string_view head) {
  Json message = Json::Parse(head).value_or(Json());
  if (!online_) return Greet(std::move(message));
  if (!message.is_object()) return BadInput("the server sent a message that is not JSON");

  const uint64_t id = message["id"].count();
  const auto found = requests_.find(id);
  if (found == requests_.end()) return Event{};
  if (!message["item"].is_null()) return TakeItem(id, found->second, message["item"]);
  if (message["snapshot"].is_object() || message["frame"].is_object())
    return TakeRevision(id, found->second, message);
  requests_.erase(found);
  if (message["error"].is_object()) return Event{Event::Kind::kError, id, message["error"]};
  return Event{Event::Kind::kResult, id, message["result"]};
}

absl::StatusOr<ClientProtocol::Event> ClientProtocol::Greet(Json hello) {
  if (!hello["protocol"].is_number()) return ConnectFailed("what answered is no Millrace server");
  if (hello["protocol"].count() != kProtocolVersion) {
    return Unsupported("the server speaks version ", hello["protocol"].count(),
                       " of the protocol, and this client version ", kProtocolVersion);
  }
  online_ = true;
  // Beats wait behind a large answer, so on a slow link each try at one is given longer.
  constexpr int kMostDoublings = 4;
  int tries = 0;
  for (auto& [id, request] : requests_) {
    if (HasOp(request.head, {"query", "sql", "read", "watch"}))
      tries = std::max(tries, request.tries++);
    Put(id, request);
  }
  hello.Set("staleAfterMs",
            std::ldexp(kMissedBeats * hello["beatMs"].number(), std::min(tries, kMostDoublings)));
  return Event{Event::Kind::kHello, 0, std::move(hello)};
}

ClientProtocol::Event ClientProtocol::TakeItem(uint64_t id, Request& request, const Json& item) {
  request.answered = true;
  const std::string op = request.head["op"].text();
  if (op == "progress") {
    if (item["seq"].count() <= request.head["after"].count()) return {};
    request.head.Set("after", item["seq"]);
  } else if (op == "events") {
    request.head.Set("from", item["next"]);
    if (item["events"].items().empty()) return {};
    request.pulling = false;
    return {Event::Kind::kItem, id, item["events"]};
  }
  return {Event::Kind::kItem, id, item};
}

ClientProtocol::Event ClientProtocol::TakeRevision(uint64_t id, Request& request,
                                                   const Json& message) {
  request.tries = 0;
  request.head.Set("resumed", true);
  const Fold::Outcome outcome = message["frame"].is_object()
                                    ? request.fold.TakeFrame(message["frame"])
                                    : request.fold.TakeSnapshot(message["snapshot"]);
  if (outcome == Fold::Outcome::kGap) Signal("pull", id);
  if (outcome != Fold::Outcome::kChanged) return {};
  return {Event::Kind::kRows, id, message["columns"]};
}

absl::StatusOr<std::string> ClientProtocol::Rows(uint64_t id) const {
  const auto found = requests_.find(id);
  if (found == requests_.end()) return Closed("this window is no longer watched");
  return found->second.fold.Rows();
}

}  // namespace millrace

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/json.h"
#include "core/protocol/revisions.h"

namespace millrace {

// Raised only for a change that an older client or server would misread.
inline constexpr int kProtocolVersion = 1;

// A client's side of the protocol in docs/reference/server-protocol.md, without a socket. Requests
// live here, above any one connection, and are put to each new one until they have been answered.
//
// After each call the host sends what TakeOutgoing() gives.
class ClientProtocol {
 public:
  struct Event {
    enum class Kind : uint8_t {
      kNothing,
      kHello,   // The connection is ready. `value` describes the server, and has `staleAfterMs`.
      kResult,  // The request is over.
      kError,   // Likewise.
      kItem,    // More may follow.
      kRows,    // A watched window has changed; see Rows().
    };
    static constexpr std::string_view kKindNames[] = {"nothing", "hello", "result",
                                                      "error",   "item",  "rows"};

    Kind kind = Kind::kNothing;
    uint64_t id = 0;
    Json value;
  };

  // The target that leads to the server at an http:// or https:// address, for CheckTarget().
  static absl::StatusOr<Json> TargetFor(std::string_view address, const Json& token);

  // `request` is an object with an `op`. Returns its id.
  absl::StatusOr<uint64_t> Ask(Json request, std::string_view body = "");

  // These ignore a request that is over. A withdrawn one gives no more events.
  void Withdraw(uint64_t id);
  void Pull(uint64_t id);  // The next events of a topic.

  // `head` is a message up to its first line feed. An error means that the other side is no
  // server that this client can talk to.
  absl::StatusOr<Event> Receive(std::string_view head);

  void Disconnected();

  std::vector<std::string> TakeOutgoing() { return std::exchange(outgoing_, {}); }

  // The rows of a watched window, as a JSON array.
  absl::StatusOr<std::string> Rows(uint64_t id) const;

 private:
  struct Request {
    Json head;
    std::string body;
    Fold fold;
    bool pulling = false;
    bool answered = false;
    int tries = 0;  // Connections that it has been put to again, with no answer.
  };

  absl::StatusOr<Event> Greet(Json hello);
  static Event TakeItem(uint64_t id, Request& request, const Json& item);
  Event TakeRevision(uint64_t id, Request& request, const Json& message);
  void Put(uint64_t id, const Request& request);
  void Signal(std::string_view op, uint64_t id);

  bool online_ = false;
  uint64_t last_id_ = 0;
  std::map<uint64_t, Request> requests_;
  std::vector<std::string> outgoing_;
};

}  // namespace millrace

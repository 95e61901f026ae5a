#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/json.h"
#include "native/net/channel.h"
#include "native/net/supervisor.h"

namespace millrace {

// Where a connection's input goes. Each connection is one input.
class FeedSink {
 public:
  virtual ~FeedSink() = default;

  virtual void Begin(Channel::Framing framing) = 0;

  // Returns when there is room for more, and whether more is wanted.
  virtual Task<bool> Receive(std::string_view bytes) = 0;

  // It is called once for each Begin(). What it throws is how the connection ended.
  virtual void End(bool clean) = 0;

  virtual std::optional<std::string> last_event_id() const = 0;
};

// Reads `channel` to its end.
Task<> ReadAll(Channel& channel, FeedSink& sink, ConnectionSupervisor::Attempt* attempt = nullptr);

// One attempt at a feed: opens the target, sends its `send` and `ping`, and pours. `target` is
// from CheckFeedTarget().
Task<> RunFeed(const Json& target, FeedSink& sink, ConnectionSupervisor::Attempt& attempt);

// CheckTarget(), for a target that came as JSON. The messages to send become strings.
absl::StatusOr<Json> CheckFeedTarget(const Json& given, bool binary);

}  // namespace millrace

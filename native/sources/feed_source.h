// The sources that connect to a feed, and reconnect.

#pragma once

#include <functional>

#include "native/sources/source.h"

namespace millrace {

absl::StatusOr<SourcePtr> CreateTcpSource(const SourceSpec& spec);
absl::StatusOr<SourcePtr> CreateWebSocketSource(const SourceSpec& spec);

// CheckTarget(), for a target that came as JSON. The messages to send become strings.
absl::StatusOr<Json> CheckFeedTarget(const Json& given, bool binary);

std::optional<double> StaleAfterOf(const Json& target);

// Makes attempts until the policy or `stop` ends them, and reports each to `host`. Each must say
// whether it is to `reconnect`.
Task<> Supervise(SourceHost& host, std::stop_token stop,
                 std::function<Task<>(ConnectionSupervisor::Attempt&)> run);

// Reads `channel` to its end, into an input that has begun.
Task<> ReadUntilEnd(Channel& channel, SourceSink& sink, ConnectionSupervisor::Attempt* attempt);

// Likewise, as a whole input.
Task<> ReadAll(Channel& channel, SourceSink& sink,
               ConnectionSupervisor::Attempt* attempt = nullptr);

}  // namespace millrace

// The sources that connect to a feed, and reconnect.

#pragma once

#include "native/sources/source.h"

namespace millrace {

absl::StatusOr<SourcePtr> CreateTcpSource(const SourceSpec& spec);
absl::StatusOr<SourcePtr> CreateWebSocketSource(const SourceSpec& spec);
absl::StatusOr<SourcePtr> CreateHttpSource(const SourceSpec& spec);

// CheckTarget(), for a target that came as JSON. The messages to send become strings.
absl::StatusOr<Json> CheckFeedTarget(const Json& given, bool binary);

// Reads `channel` to its end, as one input.
Task<> ReadAll(Channel& channel, SourceSink& sink,
               ConnectionSupervisor::Attempt* attempt = nullptr);

}  // namespace millrace

#pragma once

#include "native/server/streams/stream.h"

namespace millrace {

// Starts a job for each of the stream's sinks, and forgets those that it no longer has. It comes
// before any input, on the front loop.
Task<> StartSinks(ServerContext& context, ServedStream& stream);

}  // namespace millrace

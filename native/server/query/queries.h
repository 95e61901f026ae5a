// What a client can ask of a stream's rows and windows. The work is done on other loops than the
// caller's, and a scan lets input in between its steps.

#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "native/server/stream.h"

namespace millrace {

// Rows that stay as they are. They may be read only on their stream's loop.
struct HeldRows {
  Schema schema;
  Snapshot snapshot;
};

// The rows kept now, or else those of `from`, with any columns that `derive` adds.
Task<std::shared_ptr<const HeldRows>> HoldRows(ServedStream& stream,
                                               std::shared_ptr<const HeldRows> from, Json derive);

// `query` is as Query takes it.
Task<Result> RunQuery(ServerContext& context, ServedStream& stream,
                      std::shared_ptr<const HeldRows> rows, Json query, std::stop_token stop);

struct WindowReading {
  Result result;
  Json statistics;  // {start, end, groups, late, noTime, overflow}
};

Task<WindowReading> ReadWindow(ServedStream& stream, std::string window, Json options);

// These refuse a result past kMaxAnswerBytes.
std::string AsJsonArray(const Result& result);
std::string AsPackedRows(const Result& result);

}  // namespace millrace

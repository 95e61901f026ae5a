// Files as a stream's input. For a durable stream the place in the file is committed with its
// rows, so that reading goes on from there after any stop.

#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>

#include "native/server/ingest/source_writer.h"

namespace millrace {

struct FileInput {
  ServerContext& context;
  ServedStream& stream;
  std::filesystem::path path;
  SourceOffsetKey key;
  std::stop_token stop;
};

struct WholeFileOptions {
  // A source waits for a stream that refuses rows, and starts over in a file that has become
  // another. A load fails at either.
  bool is_source = false;
  std::function<Task<>(const StreamMetrics& so_far)> delivered;
};

// Reads a file, gzip or plain, to its end or until it is stopped. `account` comes to cover all
// that has been stored of it, in this run or an earlier one. Returns whether it reached the end.
Task<bool> ReadWholeFile(FileInput input, WholeFileOptions options, StreamMetrics& account);

// Reads a growing file until it is stopped. It calls `started` once it has recorded where it
// starts, and `found` with whether there is a file, and again whenever that changes.
Task<> FollowFile(FileInput input, std::function<void()> started,
                  std::function<void(const absl::Status&)> found);

}  // namespace millrace

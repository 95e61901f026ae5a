// What a host gives a LogFollower: it lists files and reads them, and decides nothing.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/base/status.h"

namespace millrace {

struct LogPath {
  friend bool operator==(const LogPath&, const LogPath&) = default;

  std::string folder;  // "." for the one that the log was named in. It is stored.
  std::string name;
};

struct FileStatus {
  friend bool operator==(const FileStatus&, const FileStatus&) = default;

  std::string inode;  // As text, since JSON would round it.
  uint64_t size = 0;
  int64_t modified_ns = 0;
};

struct LogEntry {
  LogPath path;
  FileStatus status;
};

// An open regular file, which stays the same one whatever is renamed.
class HostFile {
 public:
  virtual ~HostFile() = default;

  virtual FileStatus Status() = 0;

  // Fewer than `count` only at the end.
  virtual std::string Read(uint64_t offset, size_t count) = 0;

  // Likewise from the text of a gzip or zstd file, which ends early if it IsDamaged().
  virtual std::string Unzip(uint64_t offset, size_t count) = 0;
  virtual bool IsDamaged() = 0;
};

class LogHost {
 public:
  virtual ~LogHost() = default;

  // The log as it was named, and then wherever symbolic links lead from there, even to nothing.
  virtual std::vector<LogPath> Paths() = 0;

  // The regular files whose names start with `prefix`. None if the folder is missing or closed.
  virtual std::vector<LogEntry> List(const std::string& folder, const std::string& prefix) = 0;

  virtual absl::StatusOr<std::unique_ptr<HostFile>> Open(const LogPath& path) = 0;

  // Whether any answer since the last call, its files' included, was made up: a read failed, or
  // descriptors ran out, or the bytes must be waited for. The follower then undoes its step.
  virtual bool TakeFailure() = 0;
};

}  // namespace millrace

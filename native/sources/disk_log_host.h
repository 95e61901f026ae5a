#pragma once

#include <filesystem>
#include <utility>

#include "core/protocol/log/log_host.h"

namespace millrace {

// Lists and reads a log's files for the core, through which nothing may be thrown. It must outlive
// the files that it opens.
class DiskLogHost final : public LogHost {
 public:
  explicit DiskLogHost(std::filesystem::path log) : log_(std::move(log)) {}

  std::vector<LogPath> Paths() override;
  std::vector<LogEntry> List(const std::string& folder, const std::string& prefix) override;
  absl::StatusOr<std::unique_ptr<HostFile>> Open(const LogPath& path) override;
  bool TakeFailure() override { return std::exchange(has_failed_, false) || !error_.ok(); }

  // That of a read which failed. Nothing more can be followed then.
  const absl::Status& error() const { return error_; }

 private:
  void NoteIfOutOfDescriptors(int error);

  std::filesystem::path log_;
  absl::Status error_;
  bool has_failed_ = false;
};

}  // namespace millrace

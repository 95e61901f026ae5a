#pragma once

#include <optional>
#include <vector>

#include "core/protocol/log/log_file.h"
#include "core/protocol/log/log_names.h"

namespace millrace {

// One look at a log's files, which may be renamed even as it looks.
class LogSurvey {
 public:
  LogSurvey(LogHost& host, double now_ms) : host_(host), now_ms_(now_ms) {}

  double now_ms() const { return now_ms_; }

  // What has the log's name. It is opened before anything is listed, so that a rotation in
  // between hides nothing.
  const absl::StatusOr<LogFile>& Log();

  LogNames Names(const LogPath& last);

  // Those of some kinship, oldest first. It leaves out the log itself, and a compressed file whose
  // original is still there, since that may be half written.
  std::vector<LogEntry> ListKin(const LogNames& names);

  // Under any name, in the folders of `names`.
  std::optional<LogEntry> FindInode(const LogNames& names, const std::string& inode);

  absl::StatusOr<LogFile> Open(const LogEntry& entry);

  // Says that files changed during the look, so that nothing may be concluded from it.
  void Spoil() { spoiled_ = true; }

  // Whether it is unspoiled, and the host has not failed.
  bool IsSound();

 private:
  const std::vector<LogPath>& Paths();
  std::vector<LogEntry> ListOnce(const LogNames& names);

  LogHost& host_;
  double now_ms_;
  std::vector<LogPath> paths_;
  std::optional<absl::StatusOr<LogFile>> log_;
  bool spoiled_ = false;
};

}  // namespace millrace

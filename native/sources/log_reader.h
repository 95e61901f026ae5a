#pragma once

#include <filesystem>
#include <optional>
#include <utility>

#include "core/protocol/log/log_follower.h"
#include "native/sources/disk_log_host.h"
#include "native/sources/source.h"

namespace millrace {

// Follows a log until it is stopped, with each of its files as an input. Its position is
// LogFollower's, with the `primer` of this file and that of the `earlier` one, whose header this
// one need not repeat.
class LogReader final : public SourceReader {
 public:
  LogReader(std::filesystem::path path, SourceHost& host)
      : path_(std::move(path)), host_(host), disk_(path_) {}

  Task<> Read(SourceSink& sink, std::stop_token stop) override;
  Json Position() override;

 private:
  Task<> ComeBackTo(const Json& position, std::stop_token stop);
  LogFollower::Step::Kind TakeStep(SourceSink& sink);
  void ReportAbsence();

  std::filesystem::path path_;
  SourceHost& host_;
  PositionStore* store_ = nullptr;
  DiskLogHost disk_;
  std::optional<LogFollower> log_;
  Json earlier_;
  absl::Status fault_;
  std::optional<absl::Status> reported_absence_;
};

}  // namespace millrace

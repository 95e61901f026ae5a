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
  struct Options {
    std::string name;            // What its rows have as their file's.
    const Glob* glob = nullptr;  // If it is one of several, which must outlive this.
    bool ends = false;           // It does, once there is no more for now.
  };

  LogReader(std::filesystem::path path, SourceHost& host, Options options)
      : path_(std::move(path)), host_(host), options_(std::move(options)), disk_(path_) {}

  void EndWhenIdle() { options_.ends = true; }
  std::string name() const override { return options_.glob != nullptr ? options_.name : ""; }

  Task<> Read(SourceSink& sink, std::stop_token stop) override;
  Json Position() override;

 private:
  Task<> ComeBackTo(const Json& position, std::stop_token stop);
  LogFollower::Step::Kind TakeStep(SourceSink& sink);
  void ReportAbsence();

  std::filesystem::path path_;
  SourceHost& host_;
  Options options_;
  bool has_ended_ = false;
  PositionStore* store_ = nullptr;
  DiskLogHost disk_;
  std::optional<LogFollower> log_;
  Json earlier_;
  absl::Status fault_;
  std::optional<absl::Status> reported_absence_;
};

}  // namespace millrace

#pragma once

#include <filesystem>
#include <optional>
#include <utility>

#include "native/sources/followed_file.h"
#include "native/sources/source.h"

namespace millrace {

// Follows a log until it is stopped, with each of its files as an input. Its position is
// FollowedFile's, with the `primer` of this file and that of the `earlier` one, whose header this
// one need not repeat.
class LogReader final : public SourceReader {
 public:
  LogReader(std::filesystem::path path, SourceHost& host) : path_(std::move(path)), host_(host) {}

  Task<> Read(SourceSink& sink, std::stop_token stop) override;
  Json Position() override;

 private:
  Task<> ComeBackTo(const Json& position, std::stop_token stop);
  void Take(const FollowedFile::Step& step, SourceSink& sink);
  void ReportAbsence();

  std::filesystem::path path_;
  SourceHost& host_;
  PositionStore* store_ = nullptr;
  std::optional<FollowedFile> log_;
  Json earlier_;
  absl::Status fault_;
  std::optional<absl::Status> reported_absence_;
};

}  // namespace millrace

#include "native/sources/path_source.h"

#include <utility>

#include "core/base/text/text.h"
#include "core/protocol/target.h"
#include "native/sources/glob_source.h"
#include "native/sources/log_reader.h"
#include "native/sources/pipe_reader.h"
#include "native/sources/whole_file_reader.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

class PipeSource final : public Source {
 public:
  explicit PipeSource(std::string path)
      : Source({.name = path == "-" ? "standard input" : path, .is_plain = true}),
        path_(std::move(path)) {}

  Task<> Open(SourceHost& host) const override {
    PipeReader reader(path_);
    co_await host.Run(reader, host.stop_token());
  }

 private:
  std::string path_;
};

class RegularFileSource final : public Source {
 public:
  RegularFileSource(std::string name, fs::path path, bool follows)
      : Source({.name = std::move(name),
                .extent = follows ? Extent::kEndless : Extent::kOneInput,
                .has_position = true,
                .is_plain = !follows}),
        path_(std::move(path)) {}

  Task<> Open(SourceHost& host) const override {
    if (traits().extent == Extent::kEndless && CanFollow(host)) {
      LogReader reader(path_, host, {traits().name});
      co_return co_await host.Run(reader, host.stop_token());
    }
    host.Started();
    host.Report({ConnectionSupervisor::State::kOnline, 1});
    WholeFileReader reader(path_, traits().name, WholeFileReader::IfChanged::kReadWhatIsNew);
    co_await host.Run(reader, host.stop_token());
    host.Report({ConnectionSupervisor::State::kClosed, 1});
  }

 private:
  bool CanFollow(const SourceHost& host) const {
    const absl::StatusOr<KnownFile> file = KnownFile::Open(path_);
    if (host.retry() != SourceHost::Retry::kAlways) Must(file.status());
    return !file.ok() || !file->IsCompressed();
  }

  fs::path path_;
};

absl::StatusOr<SourcePtr> TypedPathSource(const std::string& text, bool follows) {
  std::error_code unknown;
  const fs::file_status status = fs::status(text, unknown);
  if (IsGlob(text)) return CreateGlobSource("", text, follows);
  if (!fs::exists(status) && Endpoint::Parse("tcp://" + text).ok())
    return BadOption(Quoted(text), " is not a file; for a feed, write tcp://", text, " or ws://",
                     text);
  if (text == "-" || fs::is_fifo(status) || (!follows && !fs::is_regular_file(status)))
    return std::make_shared<PipeSource>(text);
  return std::make_shared<RegularFileSource>(text, fs::absolute(text, unknown), follows);
}

}  // namespace

absl::StatusOr<SourcePtr> CreatePathSource(const SourceSpec& spec) {
  if (spec.typed()) return TypedPathSource(spec.address, spec.flags.follow);
  MR_ASSIGN_OR_RETURN(const Json target, CheckTarget(spec.config, spec.may_be_binary));
  const fs::path path = spec.folder / target["path"].text();
  if (IsGlob(target["path"].text(), spec.folder))
    return CreateGlobSource(spec.folder, target["path"].text(), target["follow"].is_true());
  // Its name is the same however it is spelt, and if the whole folder is moved.
  const fs::path normal = path.lexically_normal();
  const fs::path within = normal.lexically_relative(spec.folder.lexically_normal());
  return std::make_shared<RegularFileSource>(within.string().starts_with("..") ? normal : within,
                                             path, target["follow"].is_true());
}

}  // namespace millrace

#include "native/sources/glob_source.h"

#include <map>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "core/base/failure.h"
#include "core/formats/common/format.h"
#include "core/protocol/log/glob_watcher.h"
#include "native/base/loop.h"
#include "native/sources/known_file.h"
#include "native/sources/log_reader.h"
#include "native/sources/whole_file_reader.h"

namespace millrace {
namespace {

class DiskFolderHost final : public FolderHost {
 public:
  explicit DiskFolderHost(std::filesystem::path base) : base_(std::move(base)) {}

  std::vector<Entry> List(const std::string& folder) override {
    std::vector<Entry> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(base_ / folder / ".", error);
         !error && entry != end(entry); entry.increment(error)) {
      std::error_code gone;
      const bool is_folder = entry->is_directory(gone);
      if (is_folder || entry->is_regular_file(gone))
        entries.push_back({entry->path().filename(), is_folder, entry->is_symlink(gone)});
    }
    return entries;
  }

  std::string Head(const std::string& path, size_t count) override {
    std::string head;
    Catching([&] { head = Must(KnownFile::Open(base_ / path)).Read(0, count); }).IgnoreError();
    return head;
  }

  std::string Inode(const std::string& path) override {
    return KnownFile::StatusAt(base_ / path).value_or(FileStatus()).inode;
  }

 private:
  std::filesystem::path base_;
};

// A file that is read whole, and perhaps from its end.
class MatchedFileReader final : public WholeFileReader {
 public:
  MatchedFileReader(const std::filesystem::path& path, const std::string& name)
      : WholeFileReader(path, name, IfChanged::kReadWhatIsNew), name_(name) {}

  std::string name() const override { return name_; }

 private:
  std::string name_;
};

// One reading of a glob. Each of its logs has a reader of its own.
class GlobReading {
 public:
  GlobReading(const std::filesystem::path& folder, const std::string& pattern, bool follows,
              SourceHost& host)
      : folder_(folder),
        pattern_(pattern),
        follows_(follows),
        host_(host),
        disk_(folder),
        watcher_(pattern, disk_, follows ? kMaxFollowedLogs : kMaxGlobFiles) {}

  Task<> ReadOnce() {
    const GlobWatcher::Changes changes = watcher_.Poll(WallClockMs());
    Must(changes.fault);
    if (changes.added.empty()) throw Failure(NothingMatches(pattern_));
    for (const std::string& log : changes.added) co_await Read(log);
    host_.Report({ConnectionSupervisor::State::kClosed, 1});
  }

  Task<> Follow() {
    TaskGroup readers(host_.loop().executor());
    while (!host_.stop_token().stop_requested()) {
      const GlobWatcher::Changes changes = watcher_.Poll(WallClockMs());
      if (!changes.fault.ok()) host_.NoteSenderError(changes.fault);
      for (const std::string& log : changes.added) readers.Start(Read(log));
      for (const std::string& log : changes.gone) {
        if (const auto reader = following_.extract(log)) reader.mapped()->EndWhenIdle();
      }
      co_await Sleep(kGlobMs);
    }
    Must(co_await readers.Join());
  }

 private:
  // A fault costs only its own log.
  Task<> Read(std::string log) {
    const absl::Status outcome = co_await Settled(ReadByKind(log));
    if (!outcome.ok()) host_.NoteSenderError(Within(log, outcome));
  }

  Task<> ReadByKind(std::string name) {
    co_await (IsReadWhole(name) ? ReadBinary(name) : ReadLog(name));
  }

  // A run of frames can be followed as it grows, as text can.
  bool IsReadWhole(const std::string& name) const {
    const absl::StatusOr<KnownFile> file = KnownFile::Open(folder_ / name);
    if (!file.ok()) return false;
    return follows_ ? file->NeedsFooter()
                    : Format::DetectBinary(file->Read(0, kBinaryHeadBytes)) != nullptr;
  }

  // One that has just appeared may still be being written, and its writer may pause.
  Task<> ReadBinary(std::string name) {
    std::optional<FileStatus> unreadable;
    for (std::optional<FileStatus> seen; !host_.stop_token().stop_requested();) {
      const std::optional<FileStatus> status = KnownFile::StatusAt(folder_ / name);
      if (follows_ && status && (std::exchange(seen, status) != status || status == unreadable)) {
        co_await Sleep(kFirstRetryMs);
        continue;
      }
      MatchedFileReader reader(folder_ / name, name);
      absl::Status outcome =
          BadInput("it has no footer: it was cut short, or is still being written");
      if (!follows_ || !Must(KnownFile::Open(folder_ / name)).LacksFooter())
        outcome = co_await Settled(host_.Run(reader, host_.stop_token()));
      if (outcome.ok() || !follows_ || !status || reader.has_begun()) co_return Must(outcome);
      host_.NoteSenderError(Within(name, outcome));
      unreadable = status;
    }
  }

  Task<> ReadLog(std::string log) {
    LogReader reader(std::filesystem::absolute(folder_ / log), host_,
                     {log, &watcher_.glob(), !follows_});
    following_[log] = &reader;
    const absl::Cleanup forget = [&] {
      std::erase_if(following_, [&](const auto& entry) { return entry.second == &reader; });
    };
    co_await host_.Run(reader, host_.stop_token());
  }

  const std::filesystem::path& folder_;
  const std::string& pattern_;
  bool follows_;
  SourceHost& host_;
  DiskFolderHost disk_;
  GlobWatcher watcher_;
  std::map<std::string, LogReader*> following_;
};

class GlobSource final : public Source {
 public:
  GlobSource(std::filesystem::path folder, std::string pattern, bool follows)
      : Source({.name = std::move(pattern),
                .extent = follows ? Extent::kEndless : Extent::kOneInput,
                .has_position = true}),
        folder_(std::move(folder)) {}

  Task<> Open(SourceHost& host) const override {
    const bool follows = traits().extent == Extent::kEndless;
    GlobReading reading(folder_, traits().name, follows, host);
    // Whatever turns up is read from its start.
    host.Started();
    host.Report({ConnectionSupervisor::State::kOnline, 1});
    co_await (follows ? reading.Follow() : reading.ReadOnce());
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace

bool IsGlob(const std::string& path, const std::filesystem::path& folder) {
  std::error_code unknown;
  return Glob::HasWildcards(path) && !absl::StrContains(path, "://") &&
         !std::filesystem::exists(folder / path, unknown);
}

absl::StatusOr<std::vector<std::string>> ExpandGlob(const std::string& pattern) {
  DiskFolderHost disk({});
  absl::StatusOr<std::vector<std::string>> files = Glob(pattern).Expand(disk);
  if (!files.ok()) return Within(pattern, files.status());
  return files->empty() ? NothingMatches(pattern) : files;
}

SourcePtr CreateGlobSource(std::filesystem::path folder, std::string pattern, bool follows) {
  return std::make_shared<GlobSource>(std::move(folder), std::move(pattern), follows);
}

}  // namespace millrace

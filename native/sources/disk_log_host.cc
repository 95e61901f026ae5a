#include "native/sources/disk_log_host.h"

#include <algorithm>
#include <cerrno>
#include <optional>

#include "core/base/limits.h"
#include "native/base/failure.h"
#include "native/base/inflater.h"
#include "native/sources/known_file.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostLinks = 40;

class DiskFile final : public HostFile {
 public:
  DiskFile(KnownFile file, absl::Status& error) : file_(std::move(file)), error_(error) {}

  FileStatus Status() override { return file_.Status(); }

  std::string Read(uint64_t offset, size_t count) override {
    std::string bytes;
    error_.Update(Catching([&] { bytes = file_.Read(offset, count); }));
    return bytes;
  }

  std::string Unzip(uint64_t offset, size_t count) override {
    if (!inflater_ || offset < unzipped_) {
      inflater_.emplace(CompressionOf(Read(0, sizeof(uint32_t))).value_or(Codec::kGzip));
      unzipped_ = taken_ = 0;
      is_damaged_ = false;
    }
    while (unzipped_ < offset) {
      if (UnzipNext(std::min<uint64_t>(offset - unzipped_, kDecodeBytes)).empty()) return "";
    }
    return UnzipNext(count);
  }

  bool IsDamaged() override { return is_damaged_; }

 private:
  std::string UnzipNext(size_t count) {
    std::string text(count, '\0');
    size_t filled = 0;
    while (filled < count && !is_damaged_) {
      if (inflater_->hungry()) {
        zipped_ = Read(taken_, 16 * kKiB);
        is_damaged_ = zipped_.empty() && !inflater_->CheckEnd().ok();
        if (zipped_.empty()) break;
        taken_ += zipped_.size();
        inflater_->Give(zipped_);
      }
      const absl::StatusOr<size_t> more = inflater_->Inflate(std::span(text).subspan(filled));
      is_damaged_ = !more.ok();
      filled += more.value_or(0);
    }
    unzipped_ += filled;
    text.resize(filled);
    return text;
  }

  KnownFile file_;
  absl::Status& error_;
  std::optional<Inflater> inflater_;
  std::string zipped_;
  uint64_t taken_ = 0;     // From the file.
  uint64_t unzipped_ = 0;  // From the inflater.
  bool is_damaged_ = false;
};

}  // namespace

std::vector<LogPath> DiskLogHost::Paths() {
  std::vector<LogPath> paths;
  std::error_code error;
  for (fs::path path = log_; !error && paths.size() < kMostLinks;) {
    fs::path folder = fs::canonical(path.parent_path(), error);
    if (error) folder = path.parent_path();
    paths.push_back({folder == log_.parent_path() ? "." : folder, path.filename()});
    path = folder / fs::read_symlink(path, error);
  }
  return paths;
}

std::vector<LogEntry> DiskLogHost::List(const std::string& folder, const std::string& prefix) {
  std::vector<LogEntry> entries;
  std::error_code error;
  for (fs::directory_iterator entry(log_.parent_path() / folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    std::string name = entry->path().filename();
    if (!name.starts_with(prefix)) continue;
    if (std::optional<FileStatus> status = KnownFile::StatusAt(entry->path()))
      entries.push_back({{folder, std::move(name)}, *std::move(status)});
  }
  NoteIfOutOfDescriptors(error.value());
  return entries;
}

absl::StatusOr<std::unique_ptr<HostFile>> DiskLogHost::Open(const LogPath& path) {
  errno = 0;
  absl::StatusOr<KnownFile> file = KnownFile::Open(log_.parent_path() / path.folder / path.name);
  if (file.ok()) return std::make_unique<DiskFile>(*std::move(file), error_);
  NoteIfOutOfDescriptors(errno);
  return file.status();
}

void DiskLogHost::NoteIfOutOfDescriptors(int error) {
  has_failed_ |= error == EMFILE || error == ENFILE;
}

}  // namespace millrace

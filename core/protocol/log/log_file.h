#pragma once

#include <memory>
#include <string>

#include "core/protocol/log/file_fingerprint.h"
#include "core/protocol/log/log_host.h"

namespace millrace {

// One of a log's files, by its text. Copies share the open file.
class LogFile {
 public:
  enum class Packing : uint8_t {
    kPlain,
    kReadable,  // By gzip or zstd.
    kOpaque,    // Compressed in some other way. It has no text.
  };

  LogFile(std::unique_ptr<HostFile> file, LogPath path);

  // Where it was when it was opened.
  const LogPath& path() const { return path_; }
  const std::string& inode() const { return inode_; }
  Packing packing() const { return packing_; }
  bool is_plain() const { return packing_ == Packing::kPlain; }

  // Its size is that on disk.
  FileStatus Status() const { return file_->Status(); }
  bool IsDamaged() const { return file_->IsDamaged(); }
  bool HasGrown() const { return Status().size > opened_size_; }

  // Fewer than `count` only at the end.
  std::string Read(uint64_t offset, size_t count) const;
  std::string Head() const { return Read(0, FileFingerprint::kEndBytes); }

  FileFingerprint FingerprintAt(uint64_t length) const;
  bool Has(const FileFingerprint& fingerprint) const;

  // Whether it is another file, with no more than `original` starts with.
  bool IsCopyOf(const LogFile& original) const;

 private:
  std::shared_ptr<HostFile> file_;
  LogPath path_;
  std::string inode_;
  uint64_t opened_size_;
  Packing packing_ = Packing::kPlain;
};

}  // namespace millrace

#include "core/protocol/log/log_file.h"

#include <utility>

#include "core/base/codecs.h"
#include "core/base/limits.h"
#include "core/formats/common/encoding.h"

namespace millrace {

LogFile::LogFile(std::unique_ptr<HostFile> file, LogPath path)
    : file_(std::move(file)),
      path_(std::move(path)),
      inode_(file_->Status().inode),
      opened_size_(file_->Status().size) {
  const std::string start = file_->Read(0, 8);
  if (CompressionOf(start)) {
    packing_ = Packing::kReadable;
  } else if (LooksCompressed(start) || start.starts_with("PK\x03\x04")) {
    packing_ = Packing::kOpaque;
  }
}

std::string LogFile::Read(uint64_t offset, size_t count) const {
  if (count == 0 || packing_ == Packing::kOpaque) return "";
  return is_plain() ? file_->Read(offset, count) : file_->Unzip(offset, count);
}

FileFingerprint LogFile::FingerprintAt(uint64_t length) const {
  return FingerprintTracker(*this, length).fingerprint();
}

bool LogFile::Has(const FileFingerprint& fingerprint) const {
  return FingerprintAt(fingerprint.length).hash == fingerprint.hash;
}

bool LogFile::IsCopyOf(const LogFile& original) const {
  if (inode_ == original.inode_) return false;
  if (is_plain()) return original.Has(FingerprintAt(Status().size));
  // Its end is costly to reach, so it is judged by more than any header.
  const std::string start = Read(0, 64 * kKiB);
  return !start.empty() && !IsDamaged() && start == original.Read(0, start.size());
}

}  // namespace millrace

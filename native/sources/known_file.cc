#include "native/sources/known_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "core/base/hash.h"
#include "core/formats/common/encoding.h"
#include "native/base/failure.h"

namespace millrace {
namespace {

constexpr size_t kLandmarkBytes = 1024;

struct stat StatusOfFile(const Descriptor& descriptor) {
  struct stat status{};
  fstat(descriptor.get(), &status);
  return status;
}

}  // namespace

FileFingerprint FileFingerprint::FromJson(const Json& json) {
  return {json["length"].count(), json["hash"].text()};
}

Json FileFingerprint::ToJson() const { return Json::Object({{"length", length}, {"hash", hash}}); }

absl::StatusOr<KnownFile> KnownFile::Open(const std::filesystem::path& path) {
  // Opening a pipe would otherwise wait for its writer.
  Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!descriptor.is_open()) return ConnectFailed("cannot read it: ", LastSystemError());
  const struct stat status = StatusOfFile(descriptor);
  if (!S_ISREG(status.st_mode)) return BadOption("it is not a regular file");
  return KnownFile(path, std::move(descriptor), absl::StrCat(status.st_ino));
}

uint64_t KnownFile::Size() const {
  return static_cast<uint64_t>(StatusOfFile(descriptor_).st_size);
}

int64_t KnownFile::ModifiedNs() const {
  const timespec time = StatusOfFile(descriptor_).st_mtim;
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

bool KnownFile::IsCompressed() const { return LooksCompressed(Read(0, 8)); }

std::string KnownFile::Read(uint64_t offset, size_t count) const {
  std::string bytes(std::min<uint64_t>(count, std::max(Size(), offset) - offset), '\0');
  size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t got = pread(descriptor_.get(), bytes.data() + filled, bytes.size() - filled,
                              static_cast<off_t>(offset + filled));
    if (got < 0 && errno != EINTR)
      throw Failure(ConnectFailed("cannot read it: ", LastSystemError()));
    if (got == 0) break;
    filled += std::max<ssize_t>(got, 0);
  }
  bytes.resize(filled);
  return bytes;
}

FileFingerprint KnownFile::FingerprintAt(uint64_t length) const {
  return FingerprintTracker(*this, length).landmark();
}

bool KnownFile::Has(const FileFingerprint& landmark) const {
  return FingerprintAt(landmark.length).hash == landmark.hash;
}

FingerprintTracker::FingerprintTracker(const KnownFile& file, uint64_t length) : length_(length) {
  const size_t count = std::min<uint64_t>(length, kLandmarkBytes);
  head_ = file.Read(0, count);
  tail_ = file.Read(length - count, count);
}

void FingerprintTracker::Pass(std::string_view bytes) {
  length_ += bytes.size();
  head_ += bytes.substr(0, kLandmarkBytes - head_.size());
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), kLandmarkBytes));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kLandmarkBytes));
}

FileFingerprint FingerprintTracker::landmark() const {
  return {length_, absl::StrCat(absl::Hex(HashText(head_ + tail_)))};
}

}  // namespace millrace

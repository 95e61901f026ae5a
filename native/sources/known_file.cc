#include "native/sources/known_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "core/formats/arrow/arrow_format.h"
#include "core/formats/common/encoding.h"
#include "core/formats/parquet/file_scanner.h"
#include "core/formats/parquet/metadata.h"
#include "native/base/failure.h"

namespace millrace {
namespace {

FileStatus FromStat(const struct stat& status) {
  return {absl::StrCat(status.st_ino), static_cast<uint64_t>(status.st_size),
          (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec};
}

struct stat StatusOfFile(const Descriptor& descriptor) {
  struct stat status{};
  fstat(descriptor.get(), &status);
  return status;
}

// A file with a footer ends with the word that it starts with. Empty for any other.
std::string ClosingMagic(std::string_view head) {
  if (parquet::StartsAsParquet(head)) return std::string(head.substr(0, parquet::kMagic.size()));
  const bool is_arrow = head.starts_with(arrow::kFileMagic) && head.ends_with('\0');
  return std::string(is_arrow ? arrow::kFileMagic : "");
}

}  // namespace

absl::StatusOr<KnownFile> KnownFile::Open(const std::filesystem::path& path) {
  // Opening a pipe would otherwise wait for its writer.
  Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!descriptor.is_open()) return ConnectFailed("cannot read it: ", LastSystemError());
  if (!S_ISREG(StatusOfFile(descriptor).st_mode)) return BadOption("it is not a regular file");
  return KnownFile(std::move(descriptor));
}

std::optional<FileStatus> KnownFile::StatusAt(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FromStat(status);
}

FileStatus KnownFile::Status() const { return FromStat(StatusOfFile(descriptor_)); }

bool KnownFile::IsCompressed() const { return LooksCompressed(Read(0, kBinaryHeadBytes)); }

bool KnownFile::NeedsFooter() const { return !ClosingMagic(Read(0, kBinaryHeadBytes)).empty(); }

bool KnownFile::LacksFooter() const {
  const std::string magic = ClosingMagic(Read(0, kBinaryHeadBytes));
  return Read(std::max<uint64_t>(Size() - magic.size(), magic.size()), magic.size()) != magic;
}

std::string KnownFile::Read(uint64_t offset, size_t count) const {
  std::string bytes(std::min<uint64_t>(count, std::max(Size(), offset) - offset), '\0');
  const std::optional<size_t> filled = ReadAt(descriptor_.get(), offset, bytes);
  if (!filled) throw Failure(ConnectFailed("cannot read it: ", LastSystemError()));
  bytes.resize(*filled);
  return bytes;
}

FileFingerprint KnownFile::FingerprintAt(uint64_t length) const {
  return FingerprintTracker(*this, length).fingerprint();
}

bool KnownFile::Has(const FileFingerprint& fingerprint) const {
  return FingerprintAt(fingerprint.length).hash == fingerprint.hash;
}

InputFile DescribeFile(const std::filesystem::path& path, std::string_view name) {
  const std::optional<FileStatus> status = KnownFile::StatusAt(path);
  return status ? InputFile::Of(name, static_cast<double>(status->modified_ns) / 1e6) : InputFile();
}

}  // namespace millrace

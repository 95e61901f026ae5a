#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "core/base/json.h"
#include "native/base/descriptor.h"

namespace millrace {

// Tells a file by its content, at little cost: it stands for the first `length` bytes by those
// at either end of them. It is stored.
struct FileFingerprint {
  static FileFingerprint FromJson(const Json& json);
  Json ToJson() const;

  uint64_t length = 0;
  std::string hash;
};

// An open regular file, which stays the same one whatever is renamed. Its reads throw.
class KnownFile {
 public:
  // Fails for what is missing, unreadable or no regular file.
  static absl::StatusOr<KnownFile> Open(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }

  // As text, since JSON would round it.
  const std::string& inode() const { return inode_; }

  uint64_t Size() const;
  int64_t ModifiedNs() const;
  bool IsCompressed() const;

  // Fewer than `count` only at the end.
  std::string Read(uint64_t offset, size_t count) const;

  FileFingerprint FingerprintAt(uint64_t length) const;
  bool Has(const FileFingerprint& landmark) const;

 private:
  KnownFile(std::filesystem::path path, Descriptor descriptor, std::string inode)
      : path_(std::move(path)), descriptor_(std::move(descriptor)), inode_(std::move(inode)) {}

  std::filesystem::path path_;
  Descriptor descriptor_;
  std::string inode_;
};

// Follows the bytes read from a file, to give their FileFingerprint even if the file has since
// changed.
class FingerprintTracker {
 public:
  FingerprintTracker() = default;
  FingerprintTracker(const KnownFile& file, uint64_t length);

  void Pass(std::string_view bytes);

  uint64_t length() const { return length_; }
  FileFingerprint landmark() const;

 private:
  uint64_t length_ = 0;
  std::string head_;
  std::string tail_;
};

}  // namespace millrace

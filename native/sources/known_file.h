#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "core/formats/common/provenance.h"
#include "core/protocol/log/file_fingerprint.h"
#include "core/protocol/log/log_host.h"
#include "native/base/descriptor.h"

namespace millrace {

// Of its start, enough to tell whether a file is binary or compressed.
inline constexpr size_t kBinaryHeadBytes = 8;

// An open regular file, which stays the same one whatever is renamed. Its reads throw.
class KnownFile {
 public:
  // Fails for what is missing, unreadable or no regular file. `errno` is left as the system set it.
  static absl::StatusOr<KnownFile> Open(const std::filesystem::path& path);

  // Nothing unless it is a regular file.
  static std::optional<FileStatus> StatusAt(const std::filesystem::path& path);

  FileStatus Status() const;
  uint64_t Size() const { return Status().size; }
  bool IsCompressed() const;

  // Parquet and Arrow files are read by their footers, which are written last.
  bool NeedsFooter() const;
  bool LacksFooter() const;

  // Fewer than `count` only at the end.
  std::string Read(uint64_t offset, size_t count) const;

  FileFingerprint FingerprintAt(uint64_t length) const;
  bool Has(const FileFingerprint& fingerprint) const;

 private:
  explicit KnownFile(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  Descriptor descriptor_;
};

// Under `name`, if `path` is a regular file. Otherwise nothing is known of it.
InputFile DescribeFile(const std::filesystem::path& path, std::string_view name);

}  // namespace millrace

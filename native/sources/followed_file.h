#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "native/sources/known_file.h"

namespace millrace {

// Reads a log that grows and is rotated, by renaming or by copying and truncating, so that no
// byte is read twice or missed. It can be taken up again from place(), even if the log has been
// rotated meanwhile, and more than once. Its reads throw.
//
// A file that was rotated away is looked for in the same folder. The one that was being read may
// have any name; any after it must have the log's name and then only digits and punctuation.
class FollowedFile {
 public:
  struct Step {
    enum class Kind : uint8_t {
      kNothing,  // For now.
      kBytes,
      kEnd,  // Of one file. What follows is another.
      kCut,  // Likewise, but its end is lost: it was truncated, or it has gone.
    };

    Kind kind = Kind::kNothing;
    std::string bytes;
  };

  // With a null `place`, it starts at the first byte of what is at `path`, once something is.
  FollowedFile(std::filesystem::path path, const Json& place);

  Step Next(size_t max_bytes);

  Json place() const;

  // The file being read and how far, if there is one.
  const KnownFile* file() const { return file_ ? &*file_ : nullptr; }
  uint64_t offset() const { return read_.length(); }

  // Why there is none.
  const absl::Status& absence() const { return absence_; }

 private:
  struct Passed {
    bool Is(const KnownFile& file) const;

    std::string inode;
    std::string modified;  // It outlasts the inode when the folder is restored or moved.
    FileFingerprint start;
  };

  std::vector<KnownFile> OpenNeighbours(bool only_rotated) const;
  std::optional<KnownFile> FindAgain(const std::string& inode,
                                     const FileFingerprint& landmark) const;
  std::optional<KnownFile> FindNext(const KnownFile* finished);
  void MarkPassed(const KnownFile& file);
  bool IsUnread(const KnownFile& file) const;
  bool IsReplaced() const;
  void Begin(std::optional<KnownFile> file);

  std::filesystem::path path_;
  std::optional<KnownFile> file_;
  FingerprintTracker read_;
  std::string inode_;  // Of the file being read, even if it had no bytes when it was last seen.
  std::vector<Passed> passed_;  // Rotated files that are read, or older than the first that was.
  double oldest_ms_ = 0;        // One last written before this is older too.
  bool lost_ = false;
  absl::Status absence_;
};

}  // namespace millrace

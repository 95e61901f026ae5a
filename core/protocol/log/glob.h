#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace millrace {

// What a host gives a Glob. It decides nothing.
class FolderHost {
 public:
  struct Entry {
    std::string name;
    bool is_folder = false;  // Otherwise it is a regular file. A link is what it leads to.
    bool is_link = false;
  };

  virtual ~FolderHost() = default;

  // `folder` is empty, or ends with a slash. Gives none if it is missing or closed.
  virtual std::vector<Entry> List(const std::string& folder) = 0;

  // The first `count` bytes of a file, or as many as can be read.
  virtual std::string Head(const std::string& path, size_t count) = 0;

  // Empty if there is no such file.
  virtual std::string Inode(const std::string& path) = 0;
};

// A path with wildcards. Within one name, * is any text, ? is one character, and [a-z] or [!a-z] is
// one of those or of the rest. A name that is just ** is any number of folders, but follows no
// link. No wildcard stands for the dot that starts a hidden name.
class Glob {
 public:
  // A host first sees whether there is a file of just that name.
  static bool HasWildcards(std::string_view path) {
    return path.find_first_of("*?[") != std::string_view::npos;
  }

  explicit Glob(std::string_view pattern);

  // The files, in the order of their names, except that a log's rotations come before it, oldest
  // first. There may be none.
  absl::StatusOr<std::vector<std::string>> Expand(FolderHost& host) const;

  // For a file in a folder that it matches.
  bool MatchesName(std::string_view name) const;

 private:
  void Walk(FolderHost& host, const std::string& folder, size_t step,
            std::vector<std::string>& files) const;

  std::vector<std::string> steps_;
};

// Up to and with the last slash.
inline std::string_view FolderOf(std::string_view path) {
  return path.substr(0, path.rfind('/') + 1);
}
inline std::string_view NameOf(std::string_view path) { return path.substr(FolderOf(path).size()); }

absl::Status NothingMatches(std::string_view pattern);

}  // namespace millrace

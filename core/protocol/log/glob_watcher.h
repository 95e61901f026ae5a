#pragma once

#include <map>
#include <set>

#include "core/protocol/log/glob.h"

namespace millrace {

// Sorts the files of a glob into logs, as they come and go. Each log is for a LogFollower, which
// sees to its rotations, so that no file is read twice under two names.
class GlobWatcher {
 public:
  struct Changes {
    std::vector<std::string> added;  // Paths. A log may have only rotations, and be missing itself.
    std::vector<std::string> gone;   // Each has had no file for a minute.
    absl::Status fault;              // Why some are left out. It is told once.
  };

  // It gives no more than `most_logs` at a time. `host` must outlive this.
  GlobWatcher(std::string_view pattern, FolderHost& host, size_t most_logs)
      : glob_(pattern), host_(host), most_logs_(most_logs) {}

  Changes Poll(double now_ms);

  const Glob& glob() const { return glob_; }

 private:
  struct File {
    std::string log;
    std::string inode;
    std::string head;  // An inode may be used again at once, and this tells that from a renaming.
  };

  std::string FindLog(const std::string& path, const File& file,
                      const std::set<std::string>& listed) const;

  Glob glob_;
  FolderHost& host_;
  size_t most_logs_;
  std::map<std::string, File> files_;   // As last listed.
  std::map<std::string, double> logs_;  // With when each last had a file.
  absl::Status told_;
};

}  // namespace millrace

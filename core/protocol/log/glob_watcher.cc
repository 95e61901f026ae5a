#include "core/protocol/log/glob_watcher.h"

#include "core/protocol/log/log_names.h"

namespace millrace {
namespace {

constexpr double kGoneAfterMs = 60'000;
constexpr size_t kComparedHeadBytes = 256;

}  // namespace

GlobWatcher::Changes GlobWatcher::Poll(double now_ms) {
  const absl::StatusOr<std::vector<std::string>> paths = glob_.Expand(host_);
  Changes changes{.fault = paths.status()};
  if (paths.ok()) {
    const std::set<std::string> listed(paths->begin(), paths->end());
    std::map<std::string, File> files;
    for (const std::string& path : *paths) {
      File file{.inode = host_.Inode(path)};
      if (const auto known = files_.find(path);
          known != files_.end() && known->second.inode == file.inode)
        file = known->second;
      if (file.head.size() < kComparedHeadBytes) file.head = host_.Head(path, kComparedHeadBytes);
      if (file.log.empty()) file.log = FindLog(path, file, listed);
      if (!logs_.contains(file.log) && logs_.size() == most_logs_) {
        changes.fault = LimitExceeded("it matches more than the limit of ", most_logs_,
                                      " logs that can be followed, and the rest are not read");
        continue;
      }
      if (logs_.insert_or_assign(file.log, now_ms).second) changes.added.push_back(file.log);
      files[path] = std::move(file);
    }
    files_ = std::move(files);
  }
  std::erase_if(logs_, [&](const auto& log) {
    const bool is_gone = paths.ok() && now_ms - log.second > kGoneAfterMs;
    if (is_gone) changes.gone.push_back(log.first);
    return is_gone;
  });
  if (std::exchange(told_, changes.fault) == changes.fault) changes.fault = absl::OkStatus();
  return changes;
}

std::string GlobWatcher::FindLog(const std::string& path, const File& file,
                                 const std::set<std::string>& listed) const {
  if (logs_.contains(path)) return path;
  for (const auto& [earlier_path, earlier] : files_) {
    if (earlier.inode == file.inode && !earlier.head.empty() && file.head.starts_with(earlier.head))
      return earlier.log;
  }
  const std::string_view folder = FolderOf(path);
  const std::optional<Rotation> rotation =
      Rotation::Of(NameOf(path), [&](const std::string& name, bool is_surely) {
        const std::string log = absl::StrCat(folder, name);
        return logs_.contains(log) || listed.contains(log) ||
               (is_surely && glob_.MatchesName(name));
      });
  return rotation ? absl::StrCat(folder, rotation->log) : std::string(WithoutPacking(path));
}

}  // namespace millrace

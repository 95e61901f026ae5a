#include "core/protocol/log/log_survey.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

bool IsSameEntry(const LogEntry& a, const LogEntry& b) {
  return a.path == b.path && a.status.inode == b.status.inode;
}

bool IsPackedFrom(const LogEntry& packed, const LogEntry& plain) {
  return packed.status.modified_ns >= plain.status.modified_ns &&
         packed.path.folder == plain.path.folder && packed.path.name != plain.path.name &&
         WithoutPacking(packed.path.name) == plain.path.name;
}

}  // namespace

const std::vector<LogPath>& LogSurvey::Paths() {
  if (paths_.empty()) paths_ = host_.Paths();
  return paths_;
}

const absl::StatusOr<LogFile>& LogSurvey::Log() {
  if (log_) return *log_;
  absl::StatusOr<std::unique_ptr<HostFile>> file = host_.Open(Paths().back());
  if (!file.ok()) return log_.emplace(file.status());
  return log_.emplace(LogFile(*std::move(file), Paths().back()));
}

bool LogSurvey::IsSound() {
  spoiled_ |= host_.TakeFailure();
  return !spoiled_;
}

LogNames LogSurvey::Names(const LogPath& last) { return {Paths(), last}; }

std::vector<LogEntry> LogSurvey::ListOnce(const LogNames& names) {
  std::vector<LogEntry> entries;
  for (const auto& [folder, prefix] : names.Prefixes()) {
    for (LogEntry& entry : host_.List(folder, prefix)) {
      if (names.KinshipOf(entry.path) != LogNames::Kinship::kNone)
        entries.push_back(std::move(entry));
    }
  }
  return entries;
}

std::vector<LogEntry> LogSurvey::ListKin(const LogNames& names) {
  const absl::StatusOr<LogFile>& log = Log();
  // One listing can miss a file that is being renamed.
  const std::vector<LogEntry> entries = ListOnce(names);
  if (!std::ranges::equal(entries, ListOnce(names), IsSameEntry)) Spoil();

  // Files of one instant count down, or else go by the dates in their names.
  const auto is_older = [&](const LogEntry& a, const LogEntry& b) {
    if (a.status.modified_ns != b.status.modified_ns)
      return a.status.modified_ns < b.status.modified_ns;
    const std::optional<int> first = names.NumberOf(a.path);
    const std::optional<int> second = names.NumberOf(b.path);
    return first != second ? first > second : a.path.name < b.path.name;
  };
  std::vector<LogEntry> kin;
  for (const LogEntry& entry : entries) {
    const auto is_original = [&](const LogEntry& other) { return IsPackedFrom(entry, other); };
    if ((log.ok() && entry.status.inode == log->inode()) ||
        std::ranges::find(Paths(), entry.path) != Paths().end() ||
        std::ranges::any_of(entries, is_original))
      continue;
    kin.insert(std::ranges::upper_bound(kin, entry, is_older), entry);
  }
  return kin;
}

std::optional<LogEntry> LogSurvey::FindInode(const LogNames& names, const std::string& inode) {
  for (const LogPath& each : names.Prefixes()) {
    for (LogEntry& entry : host_.List(each.folder, "")) {
      if (entry.status.inode == inode) return std::move(entry);
    }
  }
  return std::nullopt;
}

absl::StatusOr<LogFile> LogSurvey::Open(const LogEntry& entry) {
  absl::StatusOr<std::unique_ptr<HostFile>> opened = host_.Open(entry.path);
  if (!opened.ok()) {
    const auto is_it = [&](const LogEntry& other) { return IsSameEntry(entry, other); };
    if (std::ranges::none_of(host_.List(entry.path.folder, entry.path.name), is_it)) Spoil();
    return opened.status();
  }
  LogFile file(*std::move(opened), entry.path);
  if (file.inode() != entry.status.inode) Spoil();
  return file;
}

}  // namespace millrace

#include "core/protocol/log/log_history.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"

namespace millrace {
namespace {

using Passed = LogHistory::Passed;

// A file that seems gone may be back as a compressed one.
constexpr size_t kSparePassed = 16;

bool HasText(const absl::StatusOr<LogFile>& file) {
  return file.ok() && file->packing() != LogFile::Packing::kOpaque;
}

// By its inode or its time, and by as much of its content as is cheap to read.
bool IsKnownAs(const Passed& passed, const FileStatus& status,
               const absl::StatusOr<LogFile>& file) {
  const bool same_time = passed.status.modified_ns == status.modified_ns;
  if (!HasText(file)) return same_time;
  if (!file->is_plain()) return same_time && file->Has(passed.start);
  const FileFingerprint& fingerprint = passed.whole.length > 0 ? passed.whole : passed.start;
  return (same_time || passed.status.inode == status.inode) && fingerprint.length > 0 &&
         file->Has(fingerprint);
}

}  // namespace

LogHistory LogHistory::FromJson(const Json& json) {
  LogHistory history;
  for (const Json& each : json.items()) {
    FileStatus status = {each["inode"].text(), each["size"].count()};
    if (!absl::SimpleAtoi(each["modified"].text(), &status.modified_ns)) status.modified_ns = 0;
    history.passed_.push_back({std::move(status), FileFingerprint::FromJson(each["start"]),
                               FileFingerprint::FromJson(each["whole"]), each["read"].is_true(),
                               each["grown"].is_true()});
  }
  return history;
}

Json LogHistory::ToJson() const {
  Json json = Json::Array();
  for (const Passed& each : passed_)
    json.Push(Json::Object({{"inode", each.status.inode},
                            {"size", each.status.size},
                            {"modified", absl::StrCat(each.status.modified_ns)},
                            {"start", each.start.ToJson()},
                            {"whole", each.whole.ToJson()},
                            {"read", each.was_read},
                            {"grown", each.has_grown}}));
  return json;
}

void LogHistory::AddRead(const FileStatus& status, const FingerprintTracker& read) {
  FingerprintTracker start;
  start.Pass(read.head());
  passed_.push_back({status, start.fingerprint(), read.fingerprint(), /*was_read=*/true});
}

void LogHistory::AddUnread(const LogEntry& entry, LogSurvey& survey) {
  Passed& passed = passed_.emplace_back(Passed{entry.status});
  const absl::StatusOr<LogFile> file = survey.Open(entry);
  if (!file.ok()) return;
  passed.start = file->FingerprintAt(file->Head().size());
  if (file->is_plain()) passed.whole = file->FingerprintAt(entry.status.size);
}

bool LogHistory::HasRead() const { return std::ranges::any_of(passed_, &Passed::was_read); }

std::vector<LogHistory::Match> LogHistory::Recognise(std::vector<LogEntry> entries,
                                                     LogSurvey& survey) {
  ForgetAbsent(entries);
  std::vector<Match> matches;
  for (LogEntry& entry : entries) {
    const auto same = std::ranges::find(passed_, entry.status, &Passed::status);
    matches.push_back({std::move(entry), same == passed_.end() ? nullptr : &*same});
  }
  for (Match& match : matches) {
    if (match.passed == nullptr && match.entry.status.size > 0 && !passed_.empty())
      match.passed = FindChanged(match.entry, matches, survey);
  }
  return matches;
}

void LogHistory::ForgetAbsent(const std::vector<LogEntry>& entries) {
  const auto is_absent = [&](const Passed& passed) {
    return std::ranges::none_of(entries, [&](const LogEntry& entry) {
      return entry.status.modified_ns == passed.status.modified_ns ||
             entry.status.inode == passed.status.inode;
    });
  };
  // With its inode used again and again, none may seem absent.
  while (passed_.size() > entries.size() + kSparePassed) {
    const auto absent = std::ranges::find_if(passed_, is_absent);
    passed_.erase(absent == passed_.end() ? passed_.begin() : absent);
  }
}

Passed* LogHistory::FindChanged(const LogEntry& entry, const std::vector<Match>& matches,
                                LogSurvey& survey) {
  const absl::StatusOr<LogFile> file = survey.Open(entry);
  const auto is_taken = [&](const Passed& passed) {
    return std::ranges::find(matches, &passed, &Match::passed) != matches.end();
  };
  auto found = std::ranges::find_if(
      passed_, [&](const Passed& passed) { return IsKnownAs(passed, entry.status, file); });
  if (found == passed_.end() && file.ok() && !file->is_plain()) {
    // Not every compressor keeps a file's time.
    found = std::ranges::find_if(passed_, [&](const Passed& passed) {
      return !is_taken(passed) && passed.whole.length > 0 && file->Has(passed.start) &&
             file->Has(passed.whole);
    });
  }
  if (found == passed_.end()) return nullptr;
  // A time alone does not show that a file is a copy of one that is still there.
  if (is_taken(*found)) return HasText(file) ? &*found : nullptr;
  if (found->was_read && file.ok() &&
      (file->is_plain() || found->status.modified_ns != entry.status.modified_ns))
    found->has_grown = !file->Read(found->whole.length, 1).empty();
  found->status = entry.status;
  return &*found;
}

}  // namespace millrace

#include "core/protocol/log/log_follower.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/escaping.h"
#include "core/base/text/text.h"
#include "core/base/time/calendar.h"

namespace millrace {
namespace {

using Kinship = LogNames::Kinship;

// Writers may not all move to a new file at once, and a log that is being written afresh may turn
// out to be the old one. Either is waited for until it has been quiet this long, but not for ever.
constexpr double kQuietMs = 1000;
constexpr double kLongestWaitMs = 30'000;

constexpr double kLateSearchMs = 500;

double ModifiedMs(const FileStatus& status) {
  return std::floor(static_cast<double>(status.modified_ns) / 1e6);
}

bool StartAlike(std::string_view a, std::string_view b) {
  return a.starts_with(b) || b.starts_with(a);
}

// Whether the lines of one file mean the same in the other, going by how each starts: they are
// both JSON, or have the same header.
bool LinesMix(std::string_view head, std::string_view other) {
  if (head.find('\0') != std::string_view::npos) return false;
  return (head.starts_with('{') && other.starts_with('{')) ||
         head.substr(0, head.find('\n')) == other.substr(0, other.find('\n'));
}

}  // namespace

LogFollower::LogFollower(LogHost& host, const Json& position, const Glob* glob)
    : host_(&host),
      glob_(glob),
      history_(LogHistory::FromJson(position["passed"])),
      oldest_ms_(static_cast<double>(position["oldest"].count())),
      has_begun_(!position["passed"].is_null()),
      inode_(position["inode"].text()),
      path_{position["folder"].text(), position["name"].text()},
      fingerprint_(FileFingerprint::FromJson(position["read"])),
      truncated_inode_(position["truncated"].text()) {
  if (std::string head; absl::Base64Unescape(position["head"].text(), &head)) read_.Pass(head);
}

Json LogFollower::Position() const {
  return Json::Object({{"inode", inode_},
                       {"folder", path_.folder},
                       {"name", path_.name},
                       {"read", fingerprint_.ToJson()},
                       {"head", absl::Base64Escape(read_.head())},
                       {"oldest", oldest_ms_},
                       {"truncated", truncated_inode_},
                       {"passed", has_begun_ ? history_.ToJson() : Json()}});
}

bool LogFollower::Attempt(double now_ms, absl::FunctionRef<void(LogSurvey&)> step) {
  LogFollower before = *this;
  LogSurvey survey(*host_, now_ms);
  step(survey);
  if (survey.IsSound()) return true;
  *this = std::move(before);
  return false;
}

LogFollower::Step LogFollower::Next(size_t max_bytes, double now_ms) {
  Step step;
  const bool is_sound =
      Attempt(now_ms, [&](LogSurvey& survey) { step = Advance(survey, max_bytes); });
  is_waiting_ = !is_sound || waiting_since_ms_ || hole_since_ms_;
  if (!is_sound) return {};
  step.gaps = std::exchange(gaps_, {});
  return step;
}

double LogFollower::modified_ms() const {
  return file_ ? FloorTo(ModifiedMs(file_->Status()), kHourMs) + kHourMs : kInfinity;
}

std::optional<std::string> LogFollower::Reread(uint64_t from, size_t count, double now_ms) {
  std::string bytes;
  const auto read = [&](LogSurvey& survey) {
    if (file_ || FindAgain(survey, Search::kAnywhere)) bytes = file_->Read(from, count);
  };
  return Attempt(now_ms, read) ? std::optional(std::move(bytes)) : std::nullopt;
}

LogFollower::Step LogFollower::Advance(LogSurvey& survey, size_t max_bytes) {
  if (!std::exchange(has_begun_, true)) PassOlderFiles(survey);
  // Until it has given bytes, a file cannot be told from what replaces its content.
  if (offset() == 0) return BeginFile(survey, max_bytes);
  if (!file_) return Recover(survey);
  std::string bytes = file_->Read(offset(), max_bytes);
  if (!survey.IsSound()) return {};
  if (file_->is_plain() && !file_->Has(fingerprint_)) return Recover(survey);
  if (!bytes.empty()) return Give(std::move(bytes));
  if (file_->is_plain() || !file_->HasGrown()) return AtEnd(survey, max_bytes);
  // It was opened while it was being compressed, and the rest is reached only from its start.
  return AwaitsQuiet(*file_, survey.now_ms()) ? Step() : Recover(survey);
}

void LogFollower::PassOlderFiles(LogSurvey& survey) {
  const LogNames names = survey.Names(path_);
  double oldest_wanted_ms = kInfinity;
  for (const LogEntry& older : survey.ListKin(names)) {
    const Kinship kinship = names.KinshipOf(older.path);
    if (kinship < Kinship::kPossible || older.status.size == 0) continue;
    if (glob_ != nullptr && kinship == Kinship::kRotated && older.path.folder == "." &&
        glob_->MatchesName(older.path.name)) {
      oldest_wanted_ms = std::min(oldest_wanted_ms, ModifiedMs(older.status));
      continue;
    }
    history_.AddUnread(older, survey);
    oldest_ms_ = std::min(ModifiedMs(older.status) + 1, std::floor(survey.now_ms()) - kQuietMs);
  }
  oldest_ms_ = std::min(oldest_ms_, oldest_wanted_ms);
  if (survey.Log().ok()) oldest_ms_ = std::min(oldest_ms_, ModifiedMs(survey.Log()->Status()));
}

LogFollower::Step LogFollower::BeginFile(LogSurvey& survey, size_t max_bytes) {
  const absl::StatusOr<LogFile>& log = survey.Log();
  absence_ = log.status();
  const std::string log_head = log.ok() ? log->Head() : "";
  for (const LogEntry& entry : ListUnread(survey, Kinship::kRotated)) {
    const absl::StatusOr<LogFile> file = survey.Open(entry);
    // It is being copied, and is yet to be truncated.
    if (file.ok() && log.ok() && file->IsCopyOf(*log)) continue;
    if (std::string bytes = file.ok() ? file->Read(0, max_bytes) : ""; !bytes.empty()) {
      Resume(*file);
      return Give(std::move(bytes));
    }
    if (!file.ok() || file->packing() == LogFile::Packing::kOpaque || file->IsDamaged()) {
      gaps_.push_back(BadInput("the lines of ", Quoted(entry.path.name), " may be missing: ",
                               file.ok() ? "it is damaged, or compressed by neither gzip nor zstd"
                                         : file.status().message()));
    }
    history_.AddUnread(entry, survey);
  }
  if (!log.ok()) return {};
  if (!log->is_plain()) {
    absence_ = BadInput("it is compressed, and so cannot be followed");
    return {};
  }
  Resume(*log);
  if (log_head.empty()) return {};
  std::string bytes = log->Read(0, max_bytes);
  // If it was truncated after the listing, its copy must come first.
  if (bytes.empty() || !StartAlike(bytes, log_head)) survey.Spoil();
  return Give(std::move(bytes));
}

LogFollower::Step LogFollower::Give(std::string bytes) {
  const bool only_zeros = read_.tail().find_first_not_of('\0') == std::string::npos;
  read_.Pass(bytes);
  fingerprint_ = read_.fingerprint();
  // A writer that does not append leaves a hole where its log was truncated.
  if (only_zeros && read_.head().starts_with(std::string(8, '\0')))
    bytes.erase(0, bytes.find_first_not_of('\0'));
  return {Kind::kBytes, std::move(bytes)};
}

LogFollower::Step LogFollower::AtEnd(LogSurvey& survey, size_t max_bytes) {
  const absl::StatusOr<LogFile>& log = survey.Log();
  if (log.ok() && log->inode() == inode_) {
    waiting_since_ms_.reset();
    return ReadLateLines(survey, max_bytes);
  }

  // The name that it has now shows how others are named.
  const std::vector<LogEntry> kin = survey.ListKin(survey.Names(path_));
  const auto own = std::ranges::find_if(
      kin, [&](const LogEntry& entry) { return entry.status.inode == inode_; });
  const bool is_rotated =
      own != kin.end() && survey.Names(path_).KinshipOf(own->path) >= Kinship::kPossible;
  if (own != kin.end()) path_ = own->path;

  if (!is_rotated && FindAgain(survey, Search::kElsewhere)) return {Kind::kBytes};

  std::vector<LogEntry> copies;
  size_t later_files = 0;
  for (LogEntry& entry : ListUnread(survey, Kinship::kRotated)) {
    if (entry.status.inode == inode_) continue;
    const absl::StatusOr<LogFile> file = survey.Open(entry);
    if (file.ok() && file->is_plain() && file_->is_plain() && file->IsCopyOf(*file_)) {
      copies.push_back(std::move(entry));
    } else {
      ++later_files;
    }
  }
  if (!is_rotated && later_files == 0 && IsBeingRewritten(survey)) return {};

  // Until a later file has bytes, the writer may still be finishing this one. Once two have, to
  // wait is to risk that the first is deleted.
  if (log.ok() && log->Status().size > 0) ++later_files;
  if (later_files == 0) return {};
  if (later_files == 1 && file_->is_plain() && AwaitsQuiet(*file_, survey.now_ms())) return {};
  const FileStatus status =
      file_->Status();  // Before the last read, so that any later write shows.
  if (std::string last = file_->Read(offset(), max_bytes); !last.empty())
    return Give(std::move(last));

  if (const std::optional<int> hole = own == kin.end() ? std::nullopt : FindHole(survey)) {
    // A rotation leaves one for a moment.
    if (!hole_since_ms_) hole_since_ms_ = survey.now_ms();
    if (std::abs(survey.now_ms() - *hole_since_ms_) < kQuietMs) return {};
    gaps_.push_back(
        BadInput("its rotated file number ", *hole, " is gone, and its lines may be missing"));
  }
  const bool is_damaged = file_->IsDamaged();
  if (is_damaged)
    gaps_.push_back(
        BadInput("the last lines of ", Quoted(path_.name), " are missing: it is damaged"));
  history_.AddRead(status, read_);
  for (const LogEntry& copy : copies) history_.AddUnread(copy, survey);
  // A writer does not notice that its log is copied and truncated, and so finishes its line.
  const bool line_goes_on = log.ok() && log->inode() == truncated_inode_ &&
                            !read_.tail().ends_with('\n') && !read_.tail().ends_with('\r') &&
                            read_.head().find('\0') == std::string::npos;
  Leave();
  if (is_damaged) return {Kind::kCut};
  return {line_goes_on ? Kind::kBytes : Kind::kEnd};
}

// What was being read is not in `file_`, or no longer.
LogFollower::Step LogFollower::Recover(LogSurvey& survey) {
  if (FindAgain(survey, Search::kAnywhere)) return {Kind::kBytes};
  absence_ = survey.Log().status();
  const std::vector<LogEntry> unread = ListUnread(survey, Kinship::kRotated);
  if (unread.empty() && IsBeingRewritten(survey)) return {};

  // More may have been read from the log than had been copied when it was truncated.
  if (!unread.empty() && !read_.head().empty()) {
    const absl::StatusOr<LogFile> copy = survey.Open(unread.front());
    const std::string head = copy.ok() ? copy->Head() : "";
    if (!head.empty() && StartAlike(head, read_.head()) && copy->Read(offset() - 1, 1).empty())
      history_.AddUnread(unread.front(), survey);
  }
  gaps_.push_back(
      BadInput("it was truncated or removed, and lines not yet read may have gone with it"));
  Leave();
  return {Kind::kCut};
}

// Lines that were added to a file after it was left are put between those of the log.
LogFollower::Step LogFollower::ReadLateLines(LogSurvey& survey, size_t max_bytes) {
  if (!history_.HasRead() || std::abs(survey.now_ms() - searched_ms_) < kLateSearchMs) return {};
  for (const auto& [entry, passed] :
       history_.Recognise(survey.ListKin(survey.Names(path_)), survey)) {
    if (passed == nullptr || !passed->has_grown || passed->status != entry.status) continue;
    const absl::StatusOr<LogFile> file = survey.Open(entry);
    std::string bytes = file.ok() ? file->Read(passed->whole.length, max_bytes) : "";
    const size_t whole_lines = bytes.rfind('\n') + 1;
    if (!file.ok() || !LinesMix(file->Head(), read_.head()) ||
        (whole_lines == 0 && bytes.size() == max_bytes)) {
      gaps_.push_back(BadInput("lines were added to ", Quoted(entry.path.name),
                               " after it was rotated and read, and they are missing"));
      passed->was_read = passed->has_grown = false;
    } else if (whole_lines > 0 && read_.tail().ends_with('\n')) {
      passed->has_grown = whole_lines < bytes.size() || bytes.size() == max_bytes;
      passed->whole = file->FingerprintAt(passed->whole.length + whole_lines);
      bytes.resize(whole_lines);
      return {Kind::kBytes, std::move(bytes)};
    }
  }
  searched_ms_ = survey.now_ms();
  return {};
}

// Best is the same file under another name. Next is a rotated one that the log has since parted
// from, then the log, and then any copy. Of copies, the longest is the latest.
bool LogFollower::FindAgain(LogSurvey& survey, Search search) {
  const absl::StatusOr<LogFile>& log = survey.Log();
  // Asked before the listing, which then has the copy of a log that has been truncated.
  const bool is_in_log = log.ok() && HasPosition(*log);
  const LogNames names = survey.Names(path_);
  std::vector<LogEntry> entries =
      ListUnread(survey, search == Search::kAnywhere ? Kinship::kAlike : Kinship::kRotated);
  if (search == Search::kElsewhere) {
    std::erase_if(entries, [&](const LogEntry& entry) { return entry.status.inode == inode_; });
  } else if (!log.ok() || log->inode() != inode_) {
    if (std::optional<LogEntry> same = survey.FindInode(names, inode_))
      entries.push_back(*std::move(same));
  }

  std::optional<LogFile> best;
  std::tuple<int, bool, uint64_t> best_rank;
  const auto consider = [&](const LogFile& file, int closeness) {
    const std::tuple rank(closeness, file.is_plain(), file.Status().size);
    if (best && rank <= best_rank) return;
    best = file;
    best_rank = rank;
  };
  if (is_in_log) consider(*log, 1);
  for (const LogEntry& entry : entries) {
    const absl::StatusOr<LogFile> file = survey.Open(entry);
    if (!file.ok() || !HasPosition(*file)) continue;
    const bool has_parted =
        names.KinshipOf(entry.path) == Kinship::kRotated && !(log.ok() && file->IsCopyOf(*log));
    consider(*file, file->inode() == inode_ ? 3 : 2 * static_cast<int>(has_parted));
  }
  if (!best) return false;
  if (log.ok() && log->inode() == inode_ && best->inode() != inode_) truncated_inode_ = inode_;
  Resume(*best);
  if (read_.fingerprint().hash != fingerprint_.hash) survey.Spoil();
  return true;
}

bool LogFollower::HasPosition(const LogFile& file) const {
  return file.Head().starts_with(read_.head()) && file.Has(fingerprint_);
}

void LogFollower::Resume(const LogFile& file) {
  read_ = FingerprintTracker(file, offset());
  file_ = file;
  inode_ = file.inode();
  path_ = file.path();
  waiting_since_ms_.reset();
  absence_ = absl::OkStatus();
}

void LogFollower::Leave() {
  file_.reset();
  hole_since_ms_.reset();
  inode_.clear();
  fingerprint_ = {};
  read_ = {};
}

// The number of the file that should come next, if files are numbered and that one is not there.
// Numbers count down to the log, unless an older file has a lower one or a later file a higher.
std::optional<int> LogFollower::FindHole(LogSurvey& survey) {
  const LogNames names = survey.Names(path_);
  const std::optional<int> own = names.NumberOf(path_);
  if (!own) return std::nullopt;
  std::set<int> present;
  bool counts_up = false;
  for (const auto& [entry, passed] : history_.Recognise(survey.ListKin(names), survey)) {
    const std::optional<int> number = names.NumberOf(entry.path);
    if (!number) continue;
    present.insert(*number);
    const bool is_older = passed != nullptr || ModifiedMs(entry.status) < oldest_ms_;
    counts_up |= *number != *own && entry.status.size > 0 && is_older == (*number < *own);
  }
  const int next = counts_up ? *own + 1 : *own - 1;
  const bool is_last = counts_up ? present.upper_bound(*own) == present.end() : next < 1;
  return is_last || present.contains(next) ? std::nullopt : std::optional(next);
}

std::vector<LogEntry> LogFollower::ListUnread(LogSurvey& survey, Kinship least) {
  const LogNames names = survey.Names(path_);
  std::vector<LogEntry> unread;
  for (auto& [entry, passed] : history_.Recognise(survey.ListKin(names), survey)) {
    // A file that was empty when it was last seen is known only by its inode.
    const bool is_kin = names.KinshipOf(entry.path) >= least || entry.status.inode == inode_;
    if (is_kin && passed == nullptr && entry.status.size > 0 &&
        ModifiedMs(entry.status) >= oldest_ms_)
      unread.push_back(std::move(entry));
  }
  return unread;
}

// Whether the log may yet become a copy of what has been read. To wait while it is empty costs
// nothing.
bool LogFollower::IsBeingRewritten(LogSurvey& survey) {
  const absl::StatusOr<LogFile>& log = survey.Log();
  const uint64_t size = log.ok() ? log->Status().size : 0;
  if (size == 0) return true;
  // It may have got there since it was last asked.
  if (size >= offset()) return HasPosition(*log);
  return StartAlike(log->Head(), read_.head()) && AwaitsQuiet(*log, survey.now_ms());
}

bool LogFollower::AwaitsQuiet(const LogFile& file, double now_ms) {
  if (!waiting_since_ms_) waiting_since_ms_ = now_ms;
  return std::abs(now_ms - ModifiedMs(file.Status())) < kQuietMs &&
         std::abs(now_ms - *waiting_since_ms_) < kLongestWaitMs;
}

}  // namespace millrace

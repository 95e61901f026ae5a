#include "native/sources/followed_file.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "absl/strings/strip.h"
#include "native/base/clock.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// Enough of its start to tell a file from another that has since got its inode.
constexpr uint64_t kStartBytes = 1024;

// A rotated file is left only once it has been quiet this long, since its writers may not all
// move to the new one at once.
constexpr double kLateWriteMs = 1000;

double ModifiedMs(const KnownFile& file) {
  return std::floor(static_cast<double>(file.ModifiedNs()) / 1e6);
}

bool IsRotatedName(std::string_view name, std::string_view log) {
  return absl::ConsumePrefix(&name, log) && name.size() > 1 && name.find_first_of(".-_") == 0 &&
         name.find_first_not_of("0123456789.-_:TZ") == std::string_view::npos;
}

bool IsCopyOf(const KnownFile& copy, const KnownFile* original) {
  return original != nullptr && copy.inode() != original->inode() &&
         original->Has(copy.FingerprintAt(copy.Size()));
}

}  // namespace

bool FollowedFile::Passed::Is(const KnownFile& file) const {
  return (inode == file.inode() || modified == absl::StrCat(file.ModifiedNs())) && file.Has(start);
}

FollowedFile::FollowedFile(fs::path path, const Json& place)
    : path_(std::move(path)),
      inode_(place["inode"].text()),
      oldest_ms_(static_cast<double>(place["oldest"].count())) {
  for (const Json& each : place["passed"].items())
    passed_.push_back(
        {each["inode"].text(), each["modified"].text(), FileFingerprint::FromJson(each["start"])});
  if (place["passed"].is_null()) {
    for (const KnownFile& older : OpenNeighbours(/*only_rotated=*/true)) {
      MarkPassed(older);
      oldest_ms_ =
          std::min(std::max(oldest_ms_, ModifiedMs(older) + 1), WallClockMs() - kLateWriteMs);
    }
  }
  const FileFingerprint landmark = FileFingerprint::FromJson(place["read"]);
  if (landmark.length == 0) return;
  Begin(FindAgain(inode_, landmark));
  lost_ = !file_;
  if (file_) read_ = FingerprintTracker(*file_, landmark.length);
}

Json FollowedFile::place() const {
  Json passed = Json::Array();
  for (const Passed& each : passed_)
    passed.Push(Json::Object(
        {{"inode", each.inode}, {"modified", each.modified}, {"start", each.start.ToJson()}}));
  return Json::Object({{"inode", file_ ? file_->inode() : inode_},
                       {"oldest", oldest_ms_},
                       {"read", read_.landmark().ToJson()},
                       {"passed", std::move(passed)}});
}

FollowedFile::Step FollowedFile::Next(size_t max_bytes) {
  if (std::exchange(lost_, false)) return {Step::Kind::kCut};
  // Until it has given bytes, a file cannot be told from what replaces its content.
  if (offset() == 0) Begin(FindNext(nullptr));
  if (!file_) return {};

  // Asked first, so that an old file is read to its very end before it is left.
  const bool replaced = IsReplaced();
  std::string bytes = file_->Read(offset(), max_bytes);
  if (const FileFingerprint landmark = read_.landmark(); !file_->Has(landmark)) {
    file_ = FindAgain("", landmark);
    if (file_) return Next(max_bytes);
    Begin(std::nullopt);
    return {Step::Kind::kCut};
  }
  if (!bytes.empty()) {
    read_.Pass(bytes);
    return {Step::Kind::kBytes, std::move(bytes)};
  }
  const double quiet_ms = WallClockMs() - ModifiedMs(*file_);
  if (!replaced || (quiet_ms >= 0 && quiet_ms < kLateWriteMs)) return {};
  const KnownFile finished = *std::exchange(file_, std::nullopt);
  MarkPassed(finished);
  Begin(FindNext(&finished));
  return {Step::Kind::kEnd};
}

void FollowedFile::Begin(std::optional<KnownFile> file) {
  file_ = std::move(file);
  inode_ = file_ ? file_->inode() : "";
  read_ = {};
}

// Until a later file has bytes, the writer may still be finishing this one.
bool FollowedFile::IsReplaced() const {
  const absl::StatusOr<KnownFile> named = KnownFile::Open(path_);
  if (named.ok() && named->inode() == file_->inode()) return false;
  if (named.ok() && named->Size() > 0) return true;
  return std::ranges::any_of(OpenNeighbours(/*only_rotated=*/true), [&](const KnownFile& other) {
    return other.inode() != file_->inode() && IsUnread(other) && !IsCopyOf(other, &*file_);
  });
}

bool FollowedFile::IsUnread(const KnownFile& file) const {
  return file.Size() > 0 && !file.IsCompressed() && ModifiedMs(file) >= oldest_ms_ &&
         std::ranges::none_of(passed_, [&](const Passed& passed) { return passed.Is(file); });
}

void FollowedFile::MarkPassed(const KnownFile& file) {
  if (const uint64_t size = file.Size(); size > 0)
    passed_.push_back({file.inode(), absl::StrCat(file.ModifiedNs()),
                       file.FingerprintAt(std::min(size, kStartBytes))});
}

std::vector<KnownFile> FollowedFile::OpenNeighbours(bool only_rotated) const {
  const std::string log = path_.filename();
  std::vector<KnownFile> neighbours;
  std::error_code error;
  for (fs::directory_iterator entry(path_.parent_path(), error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (only_rotated && !IsRotatedName(entry->path().filename().string(), log)) continue;
    if (absl::StatusOr<KnownFile> file = KnownFile::Open(entry->path()); file.ok())
      neighbours.push_back(*std::move(file));
  }
  return neighbours;
}

// The same inode is best. Failing that the log has been copied, and the longest copy is the latest.
std::optional<KnownFile> FollowedFile::FindAgain(const std::string& inode,
                                                 const FileFingerprint& landmark) const {
  std::vector<KnownFile> files = OpenNeighbours(/*only_rotated=*/false);
  const std::string stem = path_.stem();
  std::erase_if(files, [&](const KnownFile& file) {
    const bool related = file.inode() == inode ||
                         (file.path().filename().string().starts_with(stem) && IsUnread(file));
    return !related || !file.Has(landmark);
  });
  if (files.empty()) return std::nullopt;
  return std::move(*std::ranges::max_element(files, {}, [&](const KnownFile& file) {
    return std::tuple(file.inode() == inode, file.Size(), file.path() == path_);
  }));
}

// The oldest rotated file that is unread, or else the log itself. That is opened first, so that
// a rotation in between hides nothing.
std::optional<KnownFile> FollowedFile::FindNext(const KnownFile* finished) {
  absl::StatusOr<KnownFile> named = KnownFile::Open(path_);
  absence_ = named.status();
  std::vector<KnownFile> rotated = OpenNeighbours(/*only_rotated=*/true);
  if (finished == nullptr && !inode_.empty() && !(named.ok() && named->inode() == inode_)) {
    // It was empty when it was last seen, and has been given some other name since.
    for (KnownFile& file : OpenNeighbours(/*only_rotated=*/false)) {
      if (file.inode() == inode_ &&
          file.path().filename().string().starts_with(path_.stem().string()))
        rotated.push_back(std::move(file));
    }
  }
  for (const KnownFile& file : rotated) {
    if (IsUnread(file) && IsCopyOf(file, finished)) MarkPassed(file);
  }
  // A listing can miss a file that is being renamed, so those that seem gone are kept for a while.
  constexpr size_t kSparePassed = 16;
  while (passed_.size() > rotated.size() + kSparePassed) {
    passed_.erase(
        std::ranges::find_if(passed_.begin(), passed_.end() - 1, [&](const Passed& passed) {
          return std::ranges::none_of(rotated,
                                      [&](const KnownFile& file) { return passed.Is(file); });
        }));
  }
  std::erase_if(rotated, [&](const KnownFile& file) {
    return !IsUnread(file) || IsCopyOf(file, named.ok() ? &*named : nullptr);
  });
  if (rotated.empty()) return named.ok() ? std::optional(*std::move(named)) : std::nullopt;
  return std::move(*std::ranges::min_element(rotated, [](const KnownFile& a, const KnownFile& b) {
    return a.ModifiedNs() != b.ModifiedNs() ? a.ModifiedNs() < b.ModifiedNs() : a.path() > b.path();
  }));
}

}  // namespace millrace

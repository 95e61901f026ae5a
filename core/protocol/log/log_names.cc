#include "core/protocol/log/log_names.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace millrace {
namespace {

constexpr std::ptrdiff_t kLeastDateDigits = 6;
constexpr size_t kMostNumberDigits = 3;

std::string_view StemOf(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot == 0 ? name : name.substr(0, dot);
}

bool IsDate(std::string_view digits) {
  return std::ssize(digits) >= kLeastDateDigits || (digits.size() == 4 && digits.starts_with("20"));
}

// What the names of one series have in common: a # stands for each run of digits from the date on,
// or else for the last. So web1-20260131.log and web2-20260131.log are of two series.
std::string SeriesOf(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  name = WithoutPacking(name);
  std::string series;
  bool is_dated = false;
  while (!name.empty()) {
    const std::string_view digits = name.substr(0, name.find_first_not_of(kDigits));
    const std::string_view part = digits.empty() ? name.substr(0, 1) : digits;
    name.remove_prefix(part.size());
    is_dated |= IsDate(digits);
    const bool is_last = name.find_first_of(kDigits) == std::string_view::npos;
    series += !digits.empty() && (is_dated || is_last) ? "#" : part;
  }
  return series;
}

// The digits and punctuation that `name` has between the other two, or else nothing.
std::string_view StampBetween(std::string_view name, std::string_view before,
                              std::string_view after) {
  name = WithoutPacking(name);
  const bool is_stamp = absl::ConsumePrefix(&name, before) && absl::ConsumeSuffix(&name, after) &&
                        name.size() > 1 && name.find_first_of(".-_") == 0 &&
                        name.find_first_not_of("0123456789.-_:TZ") == std::string_view::npos;
  return is_stamp ? name : "";
}

std::string_view StampAfter(std::string_view name, std::string_view log) {
  return StampBetween(name, log, "");
}

std::string_view StampWithin(std::string_view name, std::string_view log) {
  const std::string_view stem = StemOf(log);
  return StampBetween(name, stem, log.substr(stem.size()));
}

LogNames::Kinship KinshipTo(std::string_view name, std::string_view log) {
  using enum LogNames::Kinship;
  const std::string_view stamp = StampWithin(name, log);
  if (!StampAfter(name, log).empty() || (name != log && WithoutPacking(name) == log) ||
      (stamp.starts_with('.') && stamp.size() <= 1 + kMostNumberDigits) ||
      std::ranges::count_if(stamp, absl::ascii_isdigit) >= kLeastDateDigits)
    return kRotated;
  if (!stamp.empty()) return kPossible;
  return name.starts_with(StemOf(log)) ? kAlike : kNone;
}

}  // namespace

std::string_view WithoutPacking(std::string_view name) {
  for (const std::string_view suffix : {".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip"}) {
    if (absl::ConsumeSuffix(&name, suffix)) break;
  }
  return name;
}

std::optional<Rotation> Rotation::Of(
    std::string_view name, absl::FunctionRef<bool(const std::string&, bool is_surely)> is_log) {
  const std::string_view plain = WithoutPacking(name);
  const auto of = [&](std::string log, std::string_view stamp) {
    int number = 0;
    const bool is_numbered =
        stamp.size() <= 1 + kMostNumberDigits && absl::SimpleAtoi(stamp.substr(1), &number);
    return Rotation{std::move(log), is_numbered ? number : 0};
  };
  for (size_t at = plain.find_first_of(".-_", 1); at != std::string_view::npos;
       at = plain.find_first_of(".-_", at + 1)) {
    const std::string before(plain.substr(0, at));
    // Only after an extension is a stamp surely no part of the name itself.
    if (const std::string_view stamp = StampAfter(plain, before);
        !stamp.empty() && is_log(before, StemOf(before) != before))
      return of(before, stamp);
    const std::string around = absl::StrCat(before, plain.substr(StemOf(plain).size()));
    if (const std::string_view stamp = StampWithin(plain, around);
        !stamp.empty() && KinshipTo(plain, around) == LogNames::Kinship::kRotated &&
        is_log(around, false))
      return of(around, stamp);
  }
  return std::nullopt;
}

LogNames::LogNames(std::vector<LogPath> paths, const LogPath& last) : paths_(std::move(paths)) {
  const LogPath& target = paths_.back();
  if (target.name != paths_.front().name) linked_series_ = {target.folder, SeriesOf(target.name)};
  if (last.name.empty() || std::ranges::find(paths_, last) != paths_.end()) return;
  if (KinshipOf(last) == Kinship::kPossible) own_series_ = {last.folder, SeriesOf(last.name)};
  paths_.push_back(last);
}

LogNames::Kinship LogNames::KinshipOf(const LogPath& path) const {
  const LogPath series = {path.folder, SeriesOf(path.name)};
  if (series == own_series_) return Kinship::kRotated;
  Kinship closest = series == linked_series_ ? Kinship::kPossible : Kinship::kNone;
  for (const LogPath& log : paths_) {
    if (log.folder == path.folder) closest = std::max(closest, KinshipTo(path.name, log.name));
  }
  return closest;
}

std::optional<int> LogNames::NumberOf(const LogPath& path) const {
  for (const LogPath& log : paths_) {
    for (const std::string_view stamp :
         {StampAfter(path.name, log.name), StampWithin(path.name, log.name)}) {
      int number = 0;
      if (!stamp.empty() && stamp.size() <= 1 + kMostNumberDigits &&
          absl::SimpleAtoi(stamp.substr(1), &number))
        return number;
    }
  }
  return std::nullopt;
}

std::vector<LogPath> LogNames::Prefixes() const {
  std::vector<LogPath> prefixes;
  for (const auto& [folder, name] : paths_) {
    const std::string prefix = name.substr(0, name.find_first_of("0123456789."));
    const auto known = std::ranges::find(prefixes, folder, &LogPath::folder);
    if (known == prefixes.end()) {
      prefixes.push_back({folder, prefix});
    } else {
      known->name.erase(std::ranges::mismatch(known->name, prefix).in1, known->name.end());
    }
  }
  return prefixes;
}

}  // namespace millrace

#include "core/protocol/log/glob.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_split.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"
#include "core/protocol/log/log_names.h"

namespace millrace {
namespace {

// Removes what stands for one character, and says whether that can be `c`.
bool TakeMatch(std::string_view& pattern, char32_t c) {
  const bool is_negated = pattern.starts_with("[!") || pattern.starts_with("[^");
  const size_t first = is_negated ? 2 : 1;
  const size_t close =
      pattern.starts_with('[') ? pattern.find(']', first + 1) : std::string_view::npos;
  if (close == std::string_view::npos) {
    const char32_t wanted = TakeCharacter(pattern);
    return wanted == '?' || wanted == c;
  }
  bool is_listed = false;
  for (std::string_view listed = pattern.substr(first, close - first); !listed.empty();) {
    const char32_t low = TakeCharacter(listed);
    const bool is_range = listed.size() > 1 && listed.starts_with('-');
    listed.remove_prefix(is_range ? 1 : 0);
    const char32_t high = is_range ? TakeCharacter(listed) : low;
    is_listed |= c >= low && c <= high;
  }
  pattern.remove_prefix(close + 1);
  return is_listed != is_negated;
}

// On a mismatch only the latest star need take more.
bool MatchesStep(std::string_view pattern, std::string_view name) {
  if (name.starts_with('.') && !pattern.starts_with('.')) return false;
  std::optional<std::pair<std::string_view, std::string_view>> after_star;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = {pattern, name};
    } else if (pattern.empty() || !TakeMatch(pattern, TakeCharacter(name))) {
      if (!after_star) return false;
      TakeCharacter(after_star->second);
      std::tie(pattern, name) = *after_star;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

// Numbers count down to the log, and dates up.
void PutRotationsFirst(std::vector<std::string>& paths) {
  const absl::flat_hash_set<std::string> listed(paths.begin(), paths.end());
  std::vector<std::tuple<std::string, bool, int, std::string>> keyed;
  for (std::string& path : paths) {
    const std::string_view folder = FolderOf(path);
    const std::optional<Rotation> rotation =
        Rotation::Of(NameOf(path), [&](const std::string& log, bool is_surely) {
          return is_surely || listed.contains(absl::StrCat(folder, log));
        });
    std::string log = rotation ? absl::StrCat(folder, rotation->log) : path;
    keyed.emplace_back(std::move(log), !rotation, rotation ? -rotation->number : 0,
                       std::move(path));
  }
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, paths.begin(),
                         [](auto& key) { return std::move(std::get<3>(key)); });
}

}  // namespace

Glob::Glob(std::string_view pattern) : steps_(absl::StrSplit(pattern, '/')) {
  const auto are_both_deep = [](const std::string& a, const std::string& b) {
    return a == "**" && b == "**";
  };
  steps_.erase(std::ranges::unique(steps_, are_both_deep).begin(), steps_.end());
  if (steps_.back() == "**") steps_.emplace_back("*");
}

absl::StatusOr<std::vector<std::string>> Glob::Expand(FolderHost& host) const {
  std::vector<std::string> files;
  Walk(host, "", 0, files);
  if (files.size() > kMaxGlobFiles)
    return LimitExceeded("it matches more than the limit of 100,000 files");
  PutRotationsFirst(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  return files;
}

bool Glob::MatchesName(std::string_view name) const { return MatchesStep(steps_.back(), name); }

void Glob::Walk(FolderHost& host, const std::string& folder, size_t step,
                std::vector<std::string>& files) const {
  const std::string& pattern = steps_[step];
  const bool is_last = step + 1 == steps_.size();
  if (!is_last && !HasWildcards(pattern))
    return Walk(host, absl::StrCat(folder, pattern, "/"), step + 1, files);
  const bool is_deep = pattern == "**";
  if (is_deep) Walk(host, folder, step + 1, files);
  for (const FolderHost::Entry& entry : host.List(folder)) {
    if (files.size() > kMaxGlobFiles) return;
    if (entry.is_folder == is_last || (is_deep && entry.is_link) ||
        (entry.name != pattern && !MatchesStep(pattern, entry.name)))
      continue;
    is_last ? files.push_back(folder + entry.name)
            : Walk(host, absl::StrCat(folder, entry.name, "/"), is_deep ? step : step + 1, files);
  }
}

absl::Status NothingMatches(std::string_view pattern) {
  return BadInput("no file matches ", Quoted(pattern));
}

}  // namespace millrace

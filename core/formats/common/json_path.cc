#include "core/formats/common/json_path.h"

#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

// Removes `"key"]` or `12]`.
std::optional<PathStep> TakeBracketed(std::string_view& rest) {
  size_t end = 0;
  if (rest.starts_with('"')) {
    for (end = 1; end < rest.size() && rest[end] != '"'; ++end) end += rest[end] == '\\';
  }
  end = rest.find(']', end);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view inside = rest.substr(0, end);
  rest.remove_prefix(end + 1);
  if (uint32_t index = 0; absl::SimpleAtoi(inside, &index)) return index;
  const absl::StatusOr<Json> key = Json::Parse(inside);
  return key.ok() && key->is_string() ? std::optional<PathStep>(key->text()) : std::nullopt;
}

// Splits at each "[]". `whole` is for messages.
absl::StatusOr<std::vector<PathSteps>> ParseRuns(std::string_view rest, std::string_view whole) {
  std::vector<PathSteps> runs(1);
  for (int count = 0; !rest.empty(); ++count) {
    if (count == kMaxJsonDepth) return LimitExceeded("a path is deeper than the limit of 1,024");
    std::optional<PathStep> step;
    if (absl::ConsumePrefix(&rest, "[]")) {
      runs.emplace_back();
      continue;
    }
    if (absl::ConsumePrefix(&rest, "[")) {
      step = TakeBracketed(rest);
    } else if (absl::ConsumePrefix(&rest, ".") || count == 0) {
      if (rest.starts_with('[')) continue;
      const std::string_view key = rest.substr(0, rest.find_first_of(".["));
      rest.remove_prefix(key.size());
      if (!key.empty()) step = std::string(key);
    }
    if (!step)
      return BadOption(Quoted(whole),
                       R"( is not a path like data.p, bids[0][1] or ["key.with.dots"])");
    runs.back().push_back(*std::move(step));
  }
  return runs;
}

// Removes `anchor` if it stands alone, and so is not the start of a key like @timestamp.
bool ConsumeAnchor(std::string_view& rest, char anchor) {
  if (!rest.starts_with(anchor) || (rest.size() > 1 && rest[1] != '.' && rest[1] != '['))
    return false;
  rest.remove_prefix(1);
  absl::ConsumePrefix(&rest, ".");
  return true;
}

bool FollowsKey(const PathSteps& steps, size_t i) {
  return i > 0 && std::holds_alternative<std::string>(steps[i - 1]) &&
         std::holds_alternative<std::string>(steps[i]);
}

// Bit n of `joined` makes one key of those on either side of the nth dot.
PathSteps JoinKeys(const PathSteps& steps, uint64_t joined) {
  PathSteps out;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (FollowsKey(steps, i) && (std::exchange(joined, joined >> 1) & 1) != 0) {
      absl::StrAppend(std::get_if<std::string>(&out.back()), ".",
                      *std::get_if<std::string>(&steps[i]));
    } else {
      out.push_back(steps[i]);
    }
  }
  return out;
}

}  // namespace

std::vector<JsonPath> PathsOfName(std::string_view name, size_t levels) {
  std::vector<JsonPath> paths = {{levels, {std::string(name)}}};
  const absl::StatusOr<JsonPath> nested = ParseColumnPath(name, levels);
  if (!nested.ok()) return paths;
  const auto add = [&](uint64_t joined) {
    PathSteps steps = JoinKeys(nested->steps, joined);
    if (steps != paths.front().steps) paths.push_back({nested->level, std::move(steps)});
  };

  size_t dots = 0;
  for (size_t i = 0; i < nested->steps.size(); ++i) dots += FollowsKey(nested->steps, i);
  add(0);
  if (dots > kDeepestInferredColumn) return paths;
  const uint64_t all = (uint64_t{1} << dots) - 1;
  if (dots <= kMaxFreeDots) {
    for (uint64_t joined = all; joined > 0; --joined) add(joined);
    return paths;
  }
  add(all);
  for (uint64_t first = all >> 1; first > 0; first >>= 1) {
    add(all & ~first);
    add(first);
  }
  return paths;
}

absl::StatusOr<JsonPath> ParseColumnPath(std::string_view text, size_t levels) {
  if (text.empty()) return BadOption("a path is empty; '@' is the element itself");
  JsonPath path{.level = levels};
  std::string_view rest = text;
  if (ConsumeAnchor(rest, '$')) {
    path.level = 0;
  } else if (!ConsumeAnchor(rest, '@')) {
    for (; ConsumeAnchor(rest, '^'); --path.level) {
      if (path.level == 0)
        return BadOption(Quoted(text),
                         " goes outside the record; '^.' needs an array in 'rows' to leave");
    }
  }
  MR_ASSIGN_OR_RETURN(std::vector<PathSteps> runs, ParseRuns(rest, text));
  if (runs.size() > 1)
    return BadOption(Quoted(text), " has '[]', which belongs in 'rows'; a column takes one value");
  path.steps = std::move(runs.front());
  return path;
}

absl::StatusOr<std::vector<PathSteps>> ParseRowsPath(std::string_view text) {
  std::string_view rest = text;
  ConsumeAnchor(rest, '$');
  MR_ASSIGN_OR_RETURN(std::vector<PathSteps> runs, ParseRuns(rest, text));
  if (runs.back().empty()) runs.pop_back();
  if (runs.empty()) return BadOption("'rows' must be the path of an array, such as 'data[]'");
  return runs;
}

std::string AppendKey(std::string_view path, std::string_view key) {
  const bool plain = !key.empty() && key.find_first_of(".[") == std::string_view::npos &&
                     key != "@" && key != "$" && key != "^";
  if (plain) return absl::StrCat(path, path.empty() ? "" : ".", key);
  return absl::StrCat(path, "[", Json(key).Write(), "]");
}

std::string AppendSteps(std::string path, const PathSteps& steps) {
  for (const PathStep& step : steps) {
    const auto* key = std::get_if<std::string>(&step);
    path = key != nullptr ? AppendKey(path, *key)
                          : absl::StrCat(path, "[", *std::get_if<uint32_t>(&step), "]");
  }
  return path;
}

}  // namespace millrace

#include "core/base/text/text.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

constexpr size_t kQuotedBytes = 120;
constexpr size_t kListedNames = 24;

// Levenshtein distance of the first kQuotedBytes, ignoring case.
size_t EditDistance(std::string_view a, std::string_view b) {
  a = a.substr(0, kQuotedBytes);
  b = b.substr(0, kQuotedBytes);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool differs = absl::ascii_tolower(letter) != absl::ascii_tolower(b[j - 1]);
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + differs});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

std::string Excerpt(std::string_view text, size_t max_bytes) {
  std::string out;
  while (!text.empty() && out.size() < max_bytes) AppendUtf8(TakeCharacter(text), out);
  if (!text.empty()) out += "…";
  return out;
}

std::string Quoted(std::string_view text) {
  return absl::StrCat("'", Excerpt(text, kQuotedBytes), "'");
}

std::string QuotedList(std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), kListedNames))) {
    absl::StrAppend(&list, list.empty() ? "" : ", ", Quoted(name));
  }
  if (names.size() > kListedNames) {
    absl::StrAppend(&list, " and ", names.size() - kListedNames, " more");
  }
  return list;
}

std::string Suggest(std::string_view name, std::span<const std::string> known) {
  if (known.empty()) return "";
  const std::string as_field = absl::StrCat(".", name);
  const auto distance = [&](const std::string& candidate) {
    return absl::EndsWith(candidate, as_field) ? 1 : EditDistance(name, candidate);
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= (name.size() + 1) / 2) {
    return absl::StrCat("; did you mean ", Quoted(nearest), "?");
  }
  return absl::StrCat("; there is only ", QuotedList(known));
}

}  // namespace millrace

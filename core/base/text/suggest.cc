#include "core/base/text/suggest.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

constexpr size_t kComparedBytes = 120;

// What other tools call the same thing, as Folded() spells it.
struct Synonyms {
  std::string_view name;
  std::string_view others;
};
constexpr Synonyms kSynonyms[] = {
    {"mean", "avg average"},
    {"stddev", "std sd stdev stddevsamp"},
    {"sum", "total"},
    {"min", "minimum"},
    {"max", "maximum"},
    {"countDistinct", "distinct distinctcount nunique ndistinct uniqexact"},
    {"approxDistinct", "approxcountdistinct uniq dcount"},
    {"approxQuantile", "quantile percentile approxpercentile"},
    {"ceil", "ceiling"},
    {"log", "ln"},
    {"pow", "power"},
    {"isMissing", "isnull isna"},
    {"coalesce", "ifnull nvl"},
    {"length", "len strlen"},
    {"lower", "lowercase tolower tolowercase lcase"},
    {"upper", "uppercase toupper touppercase ucase"},
    {"substr", "substring"},
    {"contains", "includes"},
    {"weekday", "dayofweek isodow"},
    {"bucket", "timebucket bin"},
};

// Words that are a letter apart, and mean different things.
constexpr std::pair<std::string_view, std::string_view> kFalseFriends[] = {
    {"mode", "mod"}, {"list", "last"}, {"line", "like"}, {"rlike", "like"}, {"rlike", "ilike"}};

constexpr size_t kTooFar = 3;

// Without case, or the marks that only join words.
std::string Folded(std::string_view name) {
  std::string folded;
  for (const char c : name.substr(0, kComparedBytes)) {
    if (!absl::StrContains("_- .@", c)) folded += absl::ascii_tolower(c);
  }
  return folded;
}

// The letters added, dropped, changed, or swapped with the next. Digits are meant as they are
// written, so that p75 is not near p95.
size_t EditDistance(std::string_view a, std::string_view b) {
  const auto cost = [](char c) -> size_t { return absl::ascii_isdigit(c) ? kTooFar : 1; };
  std::vector<size_t> row(b.size() + 1);
  for (size_t j = 1; j <= b.size(); ++j) row[j] = row[j - 1] + cost(b[j - 1]);
  std::vector<size_t> last = row;
  std::vector<size_t> before_last = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    const char letter = a[i - 1];
    row[0] = last[0] + cost(letter);
    for (size_t j = 1; j <= b.size(); ++j) {
      const char other = b[j - 1];
      const size_t change = letter == other ? 0 : std::max(cost(letter), cost(other));
      row[j] = std::min({last[j] + cost(letter), row[j - 1] + cost(other), last[j - 1] + change});
      if (i > 1 && j > 1 && letter == b[j - 2] && other == a[i - 2])
        row[j] = std::min(row[j], before_last[j - 2] + 1);
    }
  }
  return row.back();
}

// The distance between two folded names if one is likely a slip for the other, or else kTooFar.
size_t SlipDistance(std::string_view a, std::string_view b) {
  if (a == b) return 0;
  const size_t shorter = std::min(a.size(), b.size());
  const size_t most = shorter >= 8 ? 2 : 1;
  if (shorter < 3 || std::max(a.size(), b.size()) > shorter + most ||
      std::ranges::count(kFalseFriends, std::pair(a, b)) != 0)
    return kTooFar;
  // To change a letter of a short word mostly makes another word: lag and log, cast and last.
  const bool changed = a.size() == b.size() && shorter <= 4 && !std::ranges::is_permutation(a, b);
  if (changed && (shorter == 3 || a[0] != b[0])) return kTooFar;
  const size_t distance = EditDistance(a, b);
  return distance <= most ? distance : kTooFar;
}

}  // namespace

const std::string* FindMeant(std::string_view name, std::span<const std::string> known) {
  const std::string folded = Folded(name);
  const auto* const synonym = std::ranges::find_if(
      kSynonyms, [&](const Synonyms& each) { return IsAmong(folded, each.others); });
  const std::string as_field = absl::StrCat(".", name);
  const std::string* meant = nullptr;
  // A synonym, or a field of that name, comes after another spelling and before a slip.
  size_t least = 2 * kTooFar;
  for (const std::string& candidate : known) {
    size_t rank = 2 * SlipDistance(folded, Folded(candidate));
    if (candidate.ends_with(as_field) ||
        (synonym != std::end(kSynonyms) && candidate == synonym->name))
      rank = std::min<size_t>(rank, 1);
    if (rank >= least) continue;
    least = rank;
    meant = &candidate;
  }
  return meant;
}

std::string Suggest(std::string_view name, std::span<const std::string> known) {
  if (known.empty()) return "";
  if (const std::string* meant = FindMeant(name, known))
    return absl::StrCat("; did you mean ", Quoted(*meant), "?");
  return absl::StrCat("; there is only ", QuotedList(known));
}

}  // namespace millrace

#include "native/cli/summary.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "native/cli/chunk_reader.h"

namespace millrace {
namespace {

constexpr size_t kExamplesShown = 5;

std::string Counted(uint64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace

bool Summary::has_bad_input() const {
  return counters[Counter::kBadLines] > 0 ||
         std::ranges::any_of(bad_values, [](uint64_t count) { return count > 0; });
}

std::vector<std::string> Summary::Describe(std::span<const std::string> addresses) const {
  using enum Counter;
  std::vector<std::string> parts;
  if (counters[kBadLines] > 0) parts.push_back(Counted(counters[kBadLines], "bad line"));
  if (counters[kDroppedBytes] > 0)
    parts.push_back(
        absl::StrCat(Counted(counters[kDroppedBytes], "byte"), " on the way to the next record"));
  for (size_t i = 0; i < columns.size(); ++i) {
    if (bad_values[i] > 0)
      parts.push_back(
          absl::StrCat(Counted(bad_values[i], "bad value"), " of ", Quoted(columns[i])));
  }
  if (counters[kUnmatched] > 0)
    parts.push_back(absl::StrCat(Counted(counters[kUnmatched], "record"), " without the rows"));
  if (counters[kDuplicates] > 0) parts.push_back(Counted(counters[kDuplicates], "duplicate"));
  if (counters[kSkippedLines] > addresses.size())
    parts.push_back(absl::StrCat(counters[kSkippedLines], " lines of title or header"));
  if (parts.empty()) return {};

  std::vector<std::string> lines = {absl::StrCat("read ", Counted(counters[kRowsIn], "row"),
                                                 " and skipped ", absl::StrJoin(parts, ", "))};
  std::vector<Example> first = examples;
  std::ranges::stable_sort(first, {}, [](const Example& example) {
    return std::pair(example.source, example.sample.line);
  });
  first.resize(std::min(first.size(), kExamplesShown));
  for (const auto& [source, sample] : first) {
    lines.push_back(absl::StrCat(
        SourceName(addresses[source]), sample.line > 0 ? absl::StrCat(":", sample.line) : "", ": ",
        sample.column.empty() ? "" : absl::StrCat(Quoted(sample.column), ": "), sample.reason, ": ",
        Excerpt(sample.text, 100)));
  }
  return lines;
}

}  // namespace millrace

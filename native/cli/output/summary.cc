#include "native/cli/output/summary.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/text/text.h"
#include "native/base/terminal_text.h"
#include "native/cli/input/input_review.h"
#include "native/cli/output/figures.h"

namespace millrace {
namespace {

constexpr size_t kExamplesShown = 5;

}  // namespace

bool Summary::has_bad_input() const {
  return metrics.counters[Counter::kBadLines] > 0 ||
         std::ranges::any_of(metrics.bad_values, [](uint64_t count) { return count > 0; });
}

std::vector<std::string> Summary::Describe(std::span<const Address> addresses) const {
  using enum Counter;
  const Counters& counters = metrics.counters;
  const std::vector<uint64_t>& bad_values = metrics.bad_values;
  std::vector<std::string> parts;
  if (counters[kBadLines] > 0) parts.push_back(Counted(counters[kBadLines], "bad line"));
  if (counters[kDroppedBytes] > 0)
    parts.push_back(
        absl::StrCat(Counted(counters[kDroppedBytes], "byte"), " on the way to the next record"));
  for (size_t i = 0; i < bad_values.size(); ++i) {
    if (bad_values[i] > 0)
      parts.push_back(
          absl::StrCat(Counted(bad_values[i], "bad value"), " of ", Quoted(columns[i])));
  }
  if (counters[kUnmatched] > 0)
    parts.push_back(absl::StrCat(Counted(counters[kUnmatched], "record"), " without the rows"));
  if (counters[kDuplicates] > 0) parts.push_back(Counted(counters[kDuplicates], "duplicate"));
  const bool picks_events = std::ranges::any_of(addresses, [](const Address& address) {
    return !address.source->traits().wanted_events.empty();
  });
  if (counters[kSkippedLines] > addresses.size() && !picks_events)
    parts.push_back(
        absl::StrCat(counters[kSkippedLines], " lines of title, header, units or totals"));
  std::vector<std::string> lines;
  if (counters[kShortRows] > 0)
    lines.push_back(absl::StrCat("kept ", Counted(counters[kShortRows], "short row"),
                                 ", whose last fields are missing"));
  if (parts.empty()) return lines;

  lines.push_back(absl::StrCat("read ", Counted(counters[kRowsIn] + counters[kFiltered], "row"),
                               " and skipped ", absl::StrJoin(parts, ", ")));
  std::vector<Example> first = examples;
  std::ranges::stable_sort(first, {}, [](const Example& example) {
    return std::pair(example.source, example.sample.line);
  });
  first.resize(std::min(first.size(), kExamplesShown));
  for (const auto& [source, sample] : first) {
    lines.push_back(
        absl::StrCat(addresses[source].name, sample.line > 0 ? absl::StrCat(":", sample.line) : "",
                     ": ", sample.column.empty() ? "" : absl::StrCat(Quoted(sample.column), ": "),
                     WithFlagNames(sample.reason), RemedyOf(sample.column, sample.reason), ": ",
                     Excerpt(sample.text, 100)));
  }
  return lines;
}

ExitStatus Summary::Conclude(const QueryOptions& options,
                             std::span<const Address> addresses) const {
  const Counters& counters = metrics.counters;
  const bool nothing_readable = counters[Counter::kRowsIn] + counters[Counter::kFiltered] == 0 &&
                                counters[Counter::kBadLines] + counters[Counter::kUnmatched] > 0;
  const bool failed = nothing_readable || (options.strict && has_bad_input());
  if (failed || !options.quiet) std::ranges::for_each(Describe(addresses), Log);
  return failed ? kFailed : kDone;
}

}  // namespace millrace

#include "native/cli/output/summary.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/text/text.h"
#include "core/formats/common/value_text.h"
#include "native/base/terminal_text.h"
#include "native/cli/output/figures.h"

namespace millrace {
namespace {

constexpr size_t kExamplesShown = 5;

// The core's messages name options as the package has them.
std::string RemedyOf(const Sample& sample) {
  if (sample.reason == kAmbiguousMark || sample.reason == kOtherMark) return " (with --decimal)";
  if (sample.reason != kNeedsPattern) return "";
  return absl::StrCat(" (such as --column ", Quoted(sample.column + ":date(%d/%m/%Y)"), ")");
}

}  // namespace

bool Summary::has_bad_input() const {
  return account.counters[Counter::kBadLines] > 0 ||
         std::ranges::any_of(account.bad_values, [](uint64_t count) { return count > 0; });
}

std::vector<std::string> Summary::Describe(std::span<const Address> addresses) const {
  using enum Counter;
  const Counters& counters = account.counters;
  const std::vector<uint64_t>& bad_values = account.bad_values;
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
    lines.push_back(
        absl::StrCat(addresses[source].name, sample.line > 0 ? absl::StrCat(":", sample.line) : "",
                     ": ", sample.column.empty() ? "" : absl::StrCat(Quoted(sample.column), ": "),
                     sample.reason, RemedyOf(sample), ": ", Excerpt(sample.text, 100)));
  }
  return lines;
}

ExitStatus Summary::Conclude(const QueryOptions& options,
                             std::span<const Address> addresses) const {
  const Counters& counters = account.counters;
  const bool nothing_readable = counters[Counter::kRowsIn] == 0 &&
                                counters[Counter::kBadLines] + counters[Counter::kUnmatched] > 0;
  const bool failed = nothing_readable || (options.strict && has_bad_input());
  if (failed || !options.quiet) std::ranges::for_each(Describe(addresses), Log);
  if (!new_fields.empty() && !options.quiet) {
    const std::vector<std::string> names(new_fields.begin(), new_fields.end());
    Log(absl::StrCat("not printed, since they came after the sample: ", QuotedList(names),
                     "; --select can name them"));
  }
  return failed ? kFailed : kDone;
}

}  // namespace millrace

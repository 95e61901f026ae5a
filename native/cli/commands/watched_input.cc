#include "native/cli/commands/watched_input.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "native/cli/format_flags.h"
#include "native/cli/input/input_review.h"
#include "native/cli/output/figures.h"

namespace millrace {

void WatchedInput::Describe(bool has_ended, std::span<const std::string> facts,
                            WindowResult& glance) {
  const Summary summary = reader_.Summarise();
  if (plan_.options.strict && summary.has_bad_input()) open_.input().Stop();
  const StreamMetrics& account = summary.account;
  glance.rows_in += account.counters[Counter::kRowsIn];
  if (const uint64_t lines = account.counters[Counter::kBadLines])
    glance.facts.push_back(Counted(lines, "bad line"));
  if (const uint64_t values = std::reduce(account.bad_values.begin(), account.bad_values.end()))
    glance.facts.push_back(Counted(values, "bad value"));
  glance.facts.insert(glance.facts.end(), facts.begin(), facts.end());

  if (on_screen_)
    std::ranges::move(open_.input().TakeOverTroubles(), std::back_inserter(glance.troubles));
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  reader_.With([&](const runtime::StreamStats& stats) {
    notes = DescribeInferences(plan_, stats);
    if (const absl::Status unseen = CheckFieldsTurnedUp(plan_, stats); !unseen.ok()) {
      const std::string_view message = unseen.message();
      glance.troubles.push_back(
          absl::StrCat("so far, ", WithFlagNames(message.substr(0, message.find('\n')))));
      if (!on_screen_ && !has_ended && !std::exchange(told_of_unseen_, true))
        Log(glance.troubles.back());
    }
    warnings = DescribeMisreading(stats);
  });
  glance.warnings.insert(glance.warnings.end(), warnings.begin(), warnings.end());
  if (on_screen_) {
    std::ranges::move(warnings, std::back_inserter(glance.troubles));
    std::ranges::move(notes, std::back_inserter(glance.facts));
    return;
  }
  for (const std::string& note : notes) Tell(note);
  if (warnings.size() > std::exchange(warnings_told_, warnings.size()))
    std::ranges::for_each(warnings, Log);
}

absl::StatusOr<ExitStatus> WatchedInput::Conclude() {
  const runtime::StreamStats stats = reader_.Statistics();
  MR_RETURN_IF_ERROR(CheckFieldsTurnedUp(plan_, stats));
  if (on_screen_) std::ranges::for_each(DescribeMisreading(stats), Log);
  return reader_.Summarise().Conclude(plan_.options, open_.addresses());
}

void WatchedInput::Tell(const std::string& note) {
  if (!plan_.options.quiet && told_.insert(note).second) Log(note);
}

}  // namespace millrace

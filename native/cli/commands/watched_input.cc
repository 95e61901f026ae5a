#include "native/cli/commands/watched_input.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "native/cli/format_flags.h"
#include "native/cli/input/input_review.h"
#include "native/cli/output/figures.h"

namespace millrace {

void WatchedInput::Describe(bool has_ended, std::span<const std::string> facts,
                            WindowResult& reading) {
  const Summary summary = reader_.Summarise();
  if (plan_.options.strict && summary.has_bad_input()) open_.input().Stop();
  const StreamMetrics& metrics = summary.metrics;
  reading.rows_in += metrics.counters[Counter::kRowsIn];
  if (const uint64_t lines = metrics.counters[Counter::kBadLines])
    reading.facts.push_back(Counted(lines, "bad line"));
  if (const uint64_t values = std::reduce(metrics.bad_values.begin(), metrics.bad_values.end()))
    reading.facts.push_back(Counted(values, "bad value"));
  reading.facts.insert(reading.facts.end(), facts.begin(), facts.end());

  if (on_screen_)
    std::ranges::move(open_.input().TakeOverTroubles(), std::back_inserter(reading.troubles));
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  reader_.With([&](const runtime::StreamStats& stats) {
    notes = DescribeInferences(plan_, stats);
    if (const absl::Status unseen = CheckFieldsTurnedUp(plan_, stats); !unseen.ok()) {
      const std::string_view message = unseen.message();
      reading.troubles.push_back(
          absl::StrCat("so far, ", WithFlagNames(message.substr(0, message.find('\n')))));
      if (!on_screen_ && !has_ended && !std::exchange(told_of_unseen_, true))
        Log(reading.troubles.back());
    }
    warnings = DescribeMisreading(stats);
  });
  reading.warnings.insert(reading.warnings.end(), warnings.begin(), warnings.end());
  if (on_screen_) {
    std::ranges::move(warnings, std::back_inserter(reading.troubles));
    std::ranges::move(notes, std::back_inserter(reading.facts));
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

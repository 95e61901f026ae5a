#include "native/cli/commands/input_run.h"

#include <algorithm>
#include <atomic>

#include "native/cli/input/input_review.h"

namespace millrace {

absl::StatusOr<bool> InputRun::LookAhead(uint64_t limit, bool has_fixed_columns) {
  constexpr uint64_t kFurthestBytes = 1024 * kMiB;
  const bool may_go_on = open_.input().can_rewind() && has_fixed_columns;
  std::atomic<bool> is_enough = false;
  const auto read = [&](uint64_t /*turn*/, const Chunk& chunk) {
    if (chunk.offset > kFurthestBytes && !may_go_on) is_enough = true;
    if (!chunk.is_paused && limit == kNoLimit) return;
    finite_.current().With([&](const runtime::StreamStats& stats) {
      const bool has_columns = !plan_.inferrer->revision().surveys_first_rows;
      if (has_columns && (chunk.is_paused || stats.total.counters[Counter::kRowsIn] >= limit))
        is_enough = true;
    });
  };
  const auto may_read = [&](uint64_t turn) {
    if (turn == 0) is_enough = false;
    return !is_enough;
  };

  open_.input().SetPatience(Input::Patience::kMoment);
  const bool has_one_thread = limit != kNoLimit || !open_.input().can_rewind();
  const QuerySpec count{.aggregates = {{"n", "count()"}}};
  absl::Status outcome;
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<ParallelReader> reader,
                      finite_.ReadUntilSettled({plan_.PlannerOf(count), false, has_one_thread},
                                               {may_read, read}, outcome));
  // The rows before a fault are printed, unless it shows that they too were misread.
  if (reader->Statistics().total.counters[Counter::kRowsIn] == 0 || !CheckHeader(plan_).ok() ||
      IsEncodingFault(outcome))
    MR_RETURN_IF_ERROR(outcome);
  if (!outcome.ok() || is_enough) {
    if (limit != kNoLimit) MR_RETURN_IF_ERROR(CheckWasRead(plan_, reader->Statistics()));
    return false;
  }
  MR_RETURN_IF_ERROR(Review(*reader));
  return true;
}

void InputRun::ShowProgress() {
  if (!plan_.options.quiet) progress_.emplace(open_.input(), open_.TotalBytes());
}

absl::Status InputRun::Review(ParallelReader& reader) {
  const runtime::StreamStats stats = reader.Statistics();
  MR_RETURN_IF_ERROR(CheckFieldsTurnedUp(plan_, stats));
  absl::Status verdict = CheckWasRead(plan_, stats);
  if (verdict.ok()) return verdict;
  HideProgress();
  if (absl::IsDataLoss(verdict))
    std::ranges::for_each(reader.Summarise().Describe(open_.addresses()), Log);
  return verdict;
}

void InputRun::ReviewPart(ParallelReader& reader, std::string_view limit_name) const {
  if (const absl::Status unseen = CheckFieldsTurnedUp(plan_, reader.Statistics()); !unseen.ok())
    LogFailure(
        BadInput("as far as ", limit_name, " let it read, ", WithFlagNames(unseen.message())));
}

ExitStatus InputRun::Conclude(ParallelReader& reader) const {
  if (!plan_.options.quiet)
    std::ranges::for_each(DescribeInferences(plan_, reader.Statistics()), Log);
  return reader.Summarise().Conclude(plan_.options, open_.addresses());
}

ParallelReader::Hooks RowRelay::MakeHooks() {
  const auto stored = [this](uint64_t turn, const Result& result) -> absl::Status {
    if (!turns_.Await(turn)) return absl::OkStatus();
    MR_RETURN_IF_ERROR(Pass(result));
    turns_.Finish();
    return absl::OkStatus();
  };
  ParallelReader::Hooks hooks{.stored = stored, .failed = [this] { turns_.Stop(); }};
  // With a limit, the input is read no further than is wanted: it may never end.
  if (wanted_ != kNoLimit) {
    hooks.may_read = [this](uint64_t turn) {
      return turns_.Await(turn) && (turn == 0 || wanted_ > 0);
    };
  }
  return hooks;
}

absl::Status RowRelay::Pass(const Result& result) {
  const auto rows = static_cast<size_t>(std::min<uint64_t>(result.frame.rows(), wanted_));
  if (wanted_ != kNoLimit) wanted_ -= rows;
  return receiver_(result, rows);
}

}  // namespace millrace

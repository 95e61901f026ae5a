#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "native/cli/commands/commands.h"
#include "native/cli/commands/finite_reader.h"
#include "native/cli/input/input_review.h"
#include "native/cli/input/open_input.h"
#include "native/cli/output/progress_bar.h"
#include "native/cli/output/terminal.h"

namespace millrace {
namespace {

// Reads to the end, or until there are no more rows `to_print`.
absl::Status PrintAsTheyCome(ParallelReader& reader, Input& input, Printer& printer,
                             uint64_t& to_print) {
  Turnstile printing;  // Which guards `to_print`.
  const auto print = [&](uint64_t turn, const Result& result) -> absl::Status {
    if (!printing.Await(turn)) return absl::OkStatus();
    const auto rows = static_cast<size_t>(std::min<uint64_t>(result.frame.rows(), to_print));
    to_print -= rows;
    MR_RETURN_IF_ERROR(printer.Print(result, rows));
    printing.Finish();
    return absl::OkStatus();
  };
  ParallelReader::Hooks hooks{.stored = print, .failed = [&] { printing.Stop(); }};
  // With a limit, the input is read no further than is printed: it may never end.
  if (to_print != kNoLimit)
    hooks.may_read = [&](uint64_t turn) {
      return printing.Await(turn) && (turn == 0 || to_print > 0);
    };
  return reader.Run(input, hooks);
}

// One run of `millrace query`.
class QueryRun {
 public:
  QueryRun(const InputPlan& plan, OpenInput& open, Printer& printer)
      : plan_(plan), open_(open), printer_(printer), finite_(plan, open.input()) {}

  absl::StatusOr<ExitStatus> PrintResult() {
    open_.input().SetPatience(Input::Patience::kEndless);
    absl::Status outcome;
    ShowProgress(true);
    MR_ASSIGN_OR_RETURN(const std::unique_ptr<ParallelReader> reader,
                        finite_.ReadUntilSettled({plan_.flags.query}, {}, outcome));
    progress_.reset();
    MR_RETURN_IF_ERROR(outcome);
    MR_RETURN_IF_ERROR(Review(*reader));
    const auto finish = [&](runtime::Engine& engine) {
      return engine.FinishStandingQuery(reader->stream());
    };
    MR_ASSIGN_OR_RETURN(const runtime::Answer answer, reader->engine().Run(finish));
    MR_RETURN_IF_ERROR(printer_.Print(answer.result, answer.result.frame.rows()));
    return Conclude(*reader);
  }

  // The input is first read without printing, so that the columns are known before the first row
  // goes out. If it turns out to be live, one thread prints, so that they change at just one point.
  absl::StatusOr<ExitStatus> PrintRows() {
    // Rows that are printed as they come may reach the same terminal, even through a pipe.
    ShowProgress(IsRegularFile(STDOUT_FILENO));
    MR_ASSIGN_OR_RETURN(const bool is_whole, LookAhead());
    MR_ASSIGN_OR_RETURN(Input* const input, finite_.Rewind());
    input->SetPatience(Input::Patience::kNone);
    MR_ASSIGN_OR_RETURN(const std::unique_ptr<ParallelReader> reader,
                        ParallelReader::Create(plan_, {plan_.flags.query, true, !is_whole}));
    uint64_t to_print = plan_.flags.query.modifiers.limit;
    MR_RETURN_IF_ERROR(PrintAsTheyCome(*reader, *input, printer_, to_print));
    progress_.reset();
    if (to_print > 0) {
      MR_RETURN_IF_ERROR(Review(*reader));
    } else if (const absl::Status unseen = CheckFieldsTurnedUp(plan_, reader->Statistics());
               !unseen.ok()) {
      Log(absl::StrCat("as far as --limit let it read, ", WithFlagNames(unseen.message())));
    }
    return Conclude(*reader);
  }

 private:
  // Returns whether it came to the end of the input.
  absl::StatusOr<bool> LookAhead() {
    constexpr uint64_t kFurthestBytes = 1024 * kMiB;
    const uint64_t limit = plan_.flags.query.modifiers.limit;
    const bool may_go_on = open_.input().can_rewind() && printer_.has_fixed_columns();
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
    absl::Status outcome;
    MR_ASSIGN_OR_RETURN(const std::unique_ptr<ParallelReader> reader,
                        finite_.ReadUntilSettled(
                            {QuerySpec{.aggregates = {{"n", "count()"}}}, false, has_one_thread},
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

  void ShowProgress(bool is_safe) {
    if (is_safe && !plan_.options.quiet) progress_.emplace(open_.input(), open_.TotalBytes());
  }

  absl::Status Review(ParallelReader& reader) {
    const runtime::StreamStats stats = reader.Statistics();
    MR_RETURN_IF_ERROR(CheckFieldsTurnedUp(plan_, stats));
    absl::Status verdict = CheckWasRead(plan_, stats);
    if (verdict.ok()) return verdict;
    progress_.reset();
    if (absl::IsDataLoss(verdict))
      std::ranges::for_each(reader.Summarise().Describe(open_.addresses()), Log);
    return verdict;
  }

  absl::StatusOr<ExitStatus> Conclude(ParallelReader& reader) {
    MR_RETURN_IF_ERROR(printer_.Finish());
    if (!plan_.options.quiet)
      std::ranges::for_each(DescribeInferences(plan_, reader.Statistics()), Log);
    return reader.Summarise().Conclude(plan_.options, open_.addresses());
  }

  const InputPlan& plan_;
  OpenInput& open_;
  Printer& printer_;
  FiniteReader finite_;
  std::optional<ProgressBar> progress_;
};

}  // namespace

absl::StatusOr<std::string> ChooseOutput(const QueryOptions& options) {
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  std::string output = options.output.value_or(terminal ? "table" : "ndjson");
  if (const Format* format = Format::Find(output); terminal && format != nullptr && format->binary)
    return BadOption("--output ", output, " is binary; send it to a file or a pipe");
  return output;
}

ExitStatus RunQueryCommand(const QueryOptions& options) {
  const absl::StatusOr<std::string> output = ChooseOutput(options);
  if (!output.ok()) return Fail(output.status());
  return ExitWith(RunQuery(options, *Printer::Create(*output, stdout, options.keeps_formulas)));
}

absl::StatusOr<ExitStatus> RunQuery(const QueryOptions& options, Printer& printer) {
  MR_ASSIGN_OR_RETURN(const QueryFlags flags, QueryFlags::FromOptions(options));
  MR_ASSIGN_OR_RETURN(const InputPlan plan, InputPlan::Create(options, flags, Typing::kFinite));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<OpenInput> open, OpenInput::Create(options));
  QueryRun run(plan, *open, printer);
  return flags.streams_rows ? run.PrintRows() : run.PrintResult();
}

}  // namespace millrace

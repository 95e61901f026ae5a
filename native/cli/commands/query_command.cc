#include <unistd.h>

#include <algorithm>
#include <optional>

#include "native/cli/commands/commands.h"
#include "native/cli/commands/parallel_reader.h"
#include "native/cli/format_flags.h"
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
  return ExitWith(RunQuery(options, *Printer::Create(*output, stdout)));
}

absl::StatusOr<ExitStatus> RunQuery(const QueryOptions& options, Printer& printer) {
  MR_ASSIGN_OR_RETURN(const QueryFlags flags, QueryFlags::FromOptions(options));
  MR_ASSIGN_OR_RETURN(const FormatOptions given, ReadFormatFlags(options));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<OpenInput> open, OpenInput::Create(options));
  MR_ASSIGN_OR_RETURN(const Inference inference, open->input().Sample(given, flags.streams_rows));
  if (inference.blank && !flags.aggregates) {
    MR_RETURN_IF_ERROR(printer.Finish());
    return kDone;
  }

  MR_ASSIGN_OR_RETURN(const InputPlan plan, InputPlan::Create(options, flags, inference));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<ParallelReader> reader,
                      ParallelReader::Create(plan, options, &flags.query, flags.streams_rows));
  if (!options.quiet) std::ranges::for_each(plan.notes, Log);
  uint64_t rows_to_print = flags.query.modifiers.limit;
  {
    // Rows that are printed as they come may reach the same terminal, even through a pipe.
    std::optional<ProgressBar> progress;
    if (!options.quiet && (!flags.streams_rows || IsRegularFile(STDOUT_FILENO)))
      progress.emplace(open->input(), open->TotalBytes());
    MR_RETURN_IF_ERROR(flags.streams_rows
                           ? PrintAsTheyCome(*reader, open->input(), printer, rows_to_print)
                           : reader->Run(open->input(), {}));
  }
  if (absl::Status unseen = reader->CheckFieldsTurnedUp(); !unseen.ok()) {
    if (!flags.streams_rows || rows_to_print > 0) return unseen;
    Log(absl::StrCat("as far as --limit let it read, ", unseen.message()));
  }
  if (!flags.streams_rows) {
    const auto finish = [&](runtime::Engine& engine) {
      return engine.FinishStandingQuery(reader->stream());
    };
    MR_ASSIGN_OR_RETURN(const runtime::Answer answer, reader->engine().Run(finish));
    MR_RETURN_IF_ERROR(printer.Print(answer.result, answer.result.frame.rows()));
  }
  MR_RETURN_IF_ERROR(printer.Finish());
  return reader->Summarise().Conclude(options, open->addresses());
}

}  // namespace millrace

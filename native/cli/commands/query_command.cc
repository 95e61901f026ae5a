#include <unistd.h>

#include <algorithm>
#include <optional>

#include "native/cli/commands/commands.h"
#include "native/cli/commands/query_run.h"
#include "native/cli/format_flags.h"
#include "native/cli/input/open_input.h"
#include "native/cli/output/progress_bar.h"
#include "native/cli/output/terminal.h"

namespace millrace {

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
  MR_ASSIGN_OR_RETURN(const QuerySpec question, QuerySpec::FromOptions(options));
  MR_ASSIGN_OR_RETURN(const FormatOptions given, ReadFormatFlags(options));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<OpenInput> open, OpenInput::Create(options));
  MR_ASSIGN_OR_RETURN(const Inference inference,
                      open->input().Sample(given, question.streams_rows));
  if (inference.blank && !question.aggregates) {
    MR_RETURN_IF_ERROR(printer.Finish());
    return kDone;
  }

  MR_ASSIGN_OR_RETURN(const InputPlan plan, InputPlan::Create(options, question, inference));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<WorkerPool> pool, WorkerPool::Create(plan, options));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<QueryRun> run,
                      QueryRun::Create(question, *pool, printer));
  if (!options.quiet) std::ranges::for_each(plan.notes, Log);
  {
    // Rows that are printed as they come may reach the same terminal, even through a pipe.
    std::optional<ProgressBar> progress;
    if (!options.quiet && (!question.streams_rows || IsRegularFile(STDOUT_FILENO)))
      progress.emplace(open->input(), open->TotalBytes());
    MR_RETURN_IF_ERROR(run->Read(open->input()));
  }
  MR_RETURN_IF_ERROR(run->Finish());
  return pool->Summarise().Conclude(options, open->addresses());
}

}  // namespace millrace

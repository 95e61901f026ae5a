#include <unistd.h>

#include <functional>

#include "native/cli/commands/commands.h"
#include "native/cli/commands/input_run.h"
#include "native/cli/output/terminal.h"

namespace millrace {
namespace {

absl::StatusOr<ExitStatus> PrintResult(const InputPlan& plan, InputRun& run, Printer& printer) {
  absl::Status outcome;
  run.ShowProgress();
  MR_ASSIGN_OR_RETURN(
      const std::unique_ptr<ParallelReader> reader,
      run.finite().ReadUntilSettled({plan.PlannerOf(plan.flags.query)}, {}, outcome));
  run.HideProgress();
  MR_RETURN_IF_ERROR(outcome);
  MR_RETURN_IF_ERROR(run.Review(*reader));
  const auto finish = [&](runtime::Engine& engine) {
    return engine.FinishStandingQuery(reader->stream());
  };
  MR_ASSIGN_OR_RETURN(const runtime::Answer answer, reader->engine().Run(finish));
  MR_RETURN_IF_ERROR(printer.Print(answer.result, answer.result.frame.rows()));
  MR_RETURN_IF_ERROR(printer.Finish());
  return run.Conclude(*reader);
}

// If the input is live, one thread prints, so that the columns change at just one point.
absl::StatusOr<ExitStatus> PrintRows(const InputPlan& plan, InputRun& run, Printer& printer) {
  // Rows that are printed as they come may reach the same terminal, even through a pipe.
  if (IsRegularFile(STDOUT_FILENO)) run.ShowProgress();
  uint64_t wanted = plan.flags.query.modifiers.limit;
  MR_ASSIGN_OR_RETURN(const bool is_whole, run.LookAhead(wanted, printer.has_fixed_columns()));
  MR_RETURN_IF_ERROR(run.finite().Rewind());
  Spool& input = run.finite().spool();
  input.Close();
  input.SetPatience(Input::Patience::kNone);
  MR_ASSIGN_OR_RETURN(
      const std::unique_ptr<ParallelReader> reader,
      ParallelReader::Create(plan, {plan.PlannerOf(plan.flags.query), true, !is_whole}));
  RowRelay relay(std::bind_front(&Printer::Print, &printer), wanted);
  MR_RETURN_IF_ERROR(reader->Run(input, relay.MakeHooks()));
  run.HideProgress();
  if (wanted > 0) {
    MR_RETURN_IF_ERROR(run.Review(*reader));
  } else {
    run.ReviewPart(*reader, "--limit");
  }
  MR_RETURN_IF_ERROR(printer.Finish());
  return run.Conclude(*reader);
}

}  // namespace

absl::StatusOr<std::string> ChooseOutput(const QueryOptions& options) {
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  std::string output = options.output.value_or(terminal ? "table" : "ndjson");
  if (const Format* format = Format::Find(output); terminal && format != nullptr && format->binary)
    return BadOption("--output ", output, " is binary; send it to a file or a pipe");
  return output;
}

absl::StatusOr<std::unique_ptr<Printer>> OpenOutput(const QueryOptions& options) {
  MR_ASSIGN_OR_RETURN(const std::string output, ChooseOutput(options));
  return Printer::Create(output, stdout, options.keeps_formulas);
}

ExitStatus RunQueryCommand(const QueryOptions& options) {
  const absl::StatusOr<std::unique_ptr<Printer>> printer = OpenOutput(options);
  return printer.ok() ? ExitWith(RunQuery(options, **printer)) : Fail(printer.status());
}

absl::StatusOr<ExitStatus> RunQuery(const QueryOptions& options, Printer& printer) {
  MR_ASSIGN_OR_RETURN(const QueryFlags flags, QueryFlags::FromOptions(options));
  MR_ASSIGN_OR_RETURN(const InputPlan plan, InputPlan::Create(options, flags, Typing::kFinite));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<OpenInput> open, OpenInput::Create(options));
  Spool spool(open->input());
  spool.SetPatience(Input::Patience::kEndless);
  InputRun run(plan, *open, spool);
  run.finite().SetKeepsInput(flags.streams_rows);
  return flags.streams_rows ? PrintRows(plan, run, printer) : PrintResult(plan, run, printer);
}

}  // namespace millrace

#include "native/cli/query_command.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <thread>
#include <utility>

#include "native/cli/query_run.h"
#include "native/cli/sample.h"
#include "native/io/terminal_text.h"

namespace millrace {
namespace {

unsigned ThreadCount(const QueryOptions& options) {
  // Each thread remembers only its own keys, and a replay could reach another.
  if (!options.dedup.empty()) return 1;
  return options.threads > 0 ? options.threads
                             : std::clamp(std::thread::hardware_concurrency(), 1U, kMaxWorkers);
}

absl::StatusOr<Summary> Answer(QueryOptions& options, Printer& printer) {
  MR_ASSIGN_OR_RETURN(const Question question, Question::FromOptions(options));
  MR_ASSIGN_OR_RETURN(const FormatOptions given, GivenFormat(options));

  // Empty sources say nothing of the columns.
  absl::StatusOr<Sampled> sampled =
      SampleSource(options.sources.front(), given, question.streams_rows);
  while (sampled.ok() && sampled->inference.blank && options.sources.size() > 1) {
    options.sources.erase(options.sources.begin());
    sampled = SampleSource(options.sources.front(), given, question.streams_rows);
  }
  MR_RETURN_IF_ERROR(About(options.sources.front(), sampled.status()));
  if (sampled->inference.blank && !question.aggregates) {
    MR_RETURN_IF_ERROR(printer.Finish());
    return Summary{};
  }

  MR_ASSIGN_OR_RETURN(const InputPlan plan,
                      InputPlan::Create(options, question, sampled->inference));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<QueryRun> run,
                      QueryRun::Create(plan, question, ThreadCount(options)));
  if (!options.quiet) std::ranges::for_each(plan.notes, Tell);

  ChunkReader reader(options.sources, std::move(sampled->source), run->spec());
  MR_RETURN_IF_ERROR(run->Run(reader, printer));
  return run->TakeSummary();
}

}  // namespace

ExitStatus Fail(const absl::Status& failure) {
  const std::string code = ErrorCode(failure);
  if (code == "CLOSED") return kDone;
  Tell(failure.message());
  return code == "BAD_OPTION" || code == "BAD_EXPRESSION" ? kWrongUsage : kFailed;
}

ExitStatus RunQueryCommand(const QueryOptions& options) {
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  const std::string output = options.output.value_or(terminal ? "table" : "ndjson");
  if (terminal && (output == "arrow" || output == "vectro"))
    return Fail(BadOption("--output ", output, " is binary; send it to a file or a pipe"));
  return RunQuery(options, *Printer::Create(output, stdout));
}

ExitStatus RunQuery(QueryOptions options, Printer& printer) {
  if (options.sources.empty()) options.sources = {"-"};
  const absl::StatusOr<Summary> summary = Answer(options, printer);
  if (!summary.ok()) return Fail(summary.status());
  const Counters& counters = summary->counters;
  const bool nothing_readable = counters[Counter::kRowsIn] == 0 &&
                                counters[Counter::kBadLines] + counters[Counter::kUnmatched] > 0;
  const bool failed = nothing_readable || (options.strict && summary->has_bad_input());
  if (failed || !options.quiet) std::ranges::for_each(summary->Describe(options.sources), Tell);
  return failed ? kFailed : kDone;
}

}  // namespace millrace

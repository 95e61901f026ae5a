#include "native/cli/query_command.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <thread>
#include <utility>

#include "native/cli/query_run.h"
#include "native/cli/value_format.h"

namespace millrace {
namespace {

// How long a slow pipe is given to show its columns when rows are to be printed as
// they come. Any other question waits for the end anyway, and so for a full sample.
constexpr std::chrono::milliseconds kSamplePatience(250);

void Tell(std::string_view line) { std::cerr << "millrace: " << ForTerminal(line) << '\n'; }

struct Sampled {
  Inference inference;
  std::unique_ptr<Source> source;  // From its start again.
};

// Takes more of the source until it shows a record, since one may be very long.
absl::StatusOr<Sampled> SampleSource(const std::string& address, const FormatOptions& given,
                                     bool hurry) {
  MR_ASSIGN_OR_RETURN(std::unique_ptr<Source> source, Source::Open(address));
  std::string sample;
  while (true) {
    const size_t start = sample.size();
    sample.resize(start + std::max(kInferenceBytes, start));
    MR_ASSIGN_OR_RETURN(const Filled filled,
                        Fill(*source, std::span(sample).subspan(start),
                             hurry ? kSamplePatience : std::chrono::hours(24)));
    sample.resize(start + filled.bytes);
    MR_ASSIGN_OR_RETURN(Inference inference, Infer(sample, given));
    const bool has_line = sample.find_first_of("\r\n") != std::string::npos ||
                          inference.format.format != Format::kCsv;
    if ((inference.records > 0 && has_line) || filled.ended || sample.size() > kMaxRecordBytes) {
      return Sampled{std::move(inference),
                     Prepend(std::move(sample), filled.ended ? nullptr : std::move(source))};
    }
  }
}

unsigned ThreadCount(const QueryOptions& options) {
  // Each thread remembers only its own keys, and a replay could reach another.
  if (!options.dedup.empty()) return 1;
  return options.threads > 0 ? options.threads
                             : std::clamp(std::thread::hardware_concurrency(), 1U, kMaxWorkers);
}

absl::StatusOr<Summary> Answer(QueryOptions& options) {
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
  if (sampled->inference.blank && !question.aggregates) return Summary{};

  MR_ASSIGN_OR_RETURN(const InputPlan plan,
                      InputPlan::Create(options, question, sampled->inference));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<QueryRun> run,
                      QueryRun::Create(plan, question, ThreadCount(options)));
  if (!options.quiet) std::ranges::for_each(plan.notes, Tell);

  ChunkReader reader(options.sources, std::move(sampled->source), run->spec());
  const auto printer = Printer::Create(
      options.output.value_or(isatty(STDOUT_FILENO) != 0 ? "table" : "ndjson"), stdout);
  MR_RETURN_IF_ERROR(run->Run(reader, *printer));
  return run->TakeSummary();
}

}  // namespace

ExitStatus RunQueryCommand(QueryOptions options) {
  if (options.sources.empty()) options.sources = {"-"};
  const absl::StatusOr<Summary> summary = Answer(options);
  if (!summary.ok()) {
    const std::string_view code = ErrorCode(summary.status());
    if (code == "CLOSED") return kDone;
    Tell(summary.status().message());
    return code == "BAD_OPTION" || code == "BAD_EXPRESSION" ? kWrongUsage : kFailed;
  }
  const Counters& counters = summary->counters;
  const bool nothing_readable = counters[Counter::kRowsIn] == 0 &&
                                counters[Counter::kBadLines] + counters[Counter::kUnmatched] > 0;
  const bool failed = nothing_readable || (options.strict && summary->has_bad_input());
  if (failed || !options.quiet) std::ranges::for_each(summary->Describe(options.sources), Tell);
  return failed ? kFailed : kDone;
}

}  // namespace millrace

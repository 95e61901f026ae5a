#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>

#include "core/base/format.h"
#include "core/base/limits.h"
#include "native/cli/emit_command.h"
#include "native/cli/query_command.h"
#include "native/io/terminal_text.h"
#include "native/server/web/server.h"

namespace millrace {
namespace {

constexpr const char* kQueryExamples = R"(Examples:
  millrace query orders.ndjson --by region --agg 'n=count()' --agg 'revenue=sum(price)'
  millrace query access.log.gz --where 'status >= 500' --by request.path --sort=-count --limit 10
  millrace query sales.csv --every 1d --time date --agg 'p99(total)' --output csv
  cat quakes.json | millrace query --rows 'features[]' --sort=-properties.mag --limit 5)";

constexpr const char* kEmitExamples = R"(Examples:
  millrace emit demo --listen ws://127.0.0.1:9000 --rate 100000
  millrace emit orders.csv --listen tcp://127.0.0.1:9000 --output arrow --wait-for 2
  tail -f access.log | millrace emit --listen tcp://127.0.0.1:0 --select time,status,ms)";

constexpr const char* kServeExamples = R"help(Examples:
  millrace serve millrace.json
  MILLRACE_TOKEN=$(cat secret) millrace serve millrace.json

where millrace.json is, for one:
  { "listen": "127.0.0.1:7070",
    "streams": { "orders": {
      "format": "ndjson", "columns": { "price": "number", "region": "category" },
      "keepRows": 1000000, "durable": true,
      "sources": [{ "listen": "127.0.0.1:9000" }, { "path": "orders.log", "follow": true }],
      "windows": { "live": {
        "by": "region", "every": "1s", "last": "60s", "agg": { "revenue": "sum(price)" } } } } } })help";

constexpr const char* kSourceHelp =
    "A file (gzip or plain), - for standard input, or tcp://HOST:PORT";

// Each use of a repeatable option takes one value, so that a source may follow it.
CLI::Option* AddRepeatable(CLI::App& command, const char* name, std::vector<std::string>& values,
                           const char* form, const char* help) {
  return command.add_option(name, values, help)->type_name(form)->allow_extra_args(false);
}

void AddRowOptions(CLI::App& command, QueryOptions& options) {
  command.option_defaults()->group("Rows");
  command.add_option("--where", options.where, "Only rows that meet this condition")
      ->type_name("EXPR");
  AddRepeatable(command, "--select", options.select, "NAME,...",
                "The columns to give, unless rows are grouped")
      ->delimiter(',');
  command.add_option("--limit", options.limit, "Give at most this many rows")
      ->type_name("N")
      ->check(CLI::Range(0LL, 1LL << 53).description(""));
}

void AddQuestionOptions(CLI::App& command, QueryOptions& options) {
  command.option_defaults()->group("Groups and order");
  AddRepeatable(command, "--by", options.by, "[NAME=]EXPR", "A key to group by; repeatable");
  AddRepeatable(command, "--agg", options.aggregates, "[NAME=]AGGREGATE",
                "What to compute; repeatable; by default count()");
  command.add_option("--having", options.having, "Only groups that meet this condition")
      ->type_name("EXPR");
  AddRepeatable(command, "--sort", options.sort, "[-]NAME,...",
                "The order; write --sort=-NAME for descending")
      ->delimiter(',');
  command.add_option("--every", options.every, "Also group by slices of this length, as the key t")
      ->type_name("DURATION");
  command.add_option("--time", options.time, "The column for --every, first() and last()")
      ->type_name("COLUMN");
}

void AddServingOptions(CLI::App& command, EmitOptions& options) {
  command.option_defaults()->group("Serving");
  command
      .add_option("--listen", options.listen, "tcp://HOST:PORT or ws://HOST:PORT; port 0 picks one")
      ->type_name("ADDRESS")
      ->required();
  command
      .add_option("--rate", options.rate, "Rows a second, over all receivers; by default flat out")
      ->type_name("N")
      ->check(CLI::Range(0.001, 1e12).description(""));
  command.add_option("--wait-for", options.wait_for, "Receivers to wait for before the first row")
      ->type_name("N")
      ->check(CLI::Range(1, 65536).description(""))
      ->capture_default_str();
}

void AddInputOptions(CLI::App& command, QueryOptions& options) {
  command.option_defaults()->group("Input (inferred unless given)");
  command.add_option("--format", options.format, "ndjson, json, csv, vectro or arrow")
      ->type_name("FORMAT");
  AddRepeatable(
      command, "--column", options.columns, "NAME:TYPE[=PATH]",
      "TYPE is number, date, date(UNIT), date(PATTERN), bool, category or text; repeatable");
  command
      .add_option("--rows", options.rows,
                  "JSON: the array whose elements are the rows, such as 'data[]'")
      ->type_name("PATH");
  command.add_flag("--skip-prefix", options.skip_prefix,
                   "JSON lines: ignore what precedes the first {");
  AddRepeatable(command, "--dedup", options.dedup, "NAME,...",
                "Drop a row whose values of these were seen lately")
      ->delimiter(',');
  command.add_option("--dedup-last", options.dedup_last, "How many rows --dedup remembers")
      ->type_name("N")
      ->capture_default_str();
  command.add_flag("--header,!--no-header", options.header, "CSV: whether the columns are named");
  command.add_option("--delimiter", options.delimiter, "CSV: such as , ; | or tab")
      ->type_name("MARK");
  command.add_option("--decimal", options.decimal, "CSV: . or ,")->type_name("MARK");
}

void AddOutputOptions(CLI::App& command, QueryOptions& options,
                      const std::vector<std::string>& formats, const char* help) {
  command.option_defaults()->group("Output");
  command.add_option("--output", options.output, help)
      ->type_name("FORMAT")
      ->check(CLI::IsMember(formats).description(""));
  command.add_option("--threads", options.threads, "By default one a core")
      ->type_name("N")
      ->check(CLI::Range(1U, kMaxWorkers).description(""));
  command.add_flag("--strict", options.strict, "Fail on any bad line or value");
  command.add_flag("--quiet", options.quiet, "Do not report what was skipped");
}

int Main(int argc, char** argv) {
  CLI::App program("Live analytics on a firehose.", "millrace");
  program.set_version_flag("--version", MILLRACE_VERSION);
  program.require_subcommand(1);
  program.footer(kQueryExamples);
  program.get_formatter()->enable_footer_formatting(false);

  QueryOptions options;
  CLI::App& query = *program.add_subcommand("query", "Read to the end and print one result");
  query.add_option("source", options.sources, kSourceHelp)->type_name("");
  AddRowOptions(query, options);
  AddQuestionOptions(query, options);
  AddInputOptions(query, options);
  AddOutputOptions(
      query, options, {"table", "ndjson", "csv", "arrow", "vectro"},
      "table, ndjson, csv, arrow or vectro; by default a table on a terminal, otherwise ndjson");

  EmitOptions serving;
  CLI::App& emit = *program.add_subcommand("emit", "Serve a source's rows, each to one receiver");
  emit.footer(kEmitExamples);
  emit.add_option("source", options.sources,
                  absl::StrCat(kSourceHelp, "; or demo, for made-up orders"))
      ->type_name("");
  AddServingOptions(emit, serving);
  AddRowOptions(emit, options);
  AddInputOptions(emit, options);
  AddOutputOptions(emit, options, {kFormatNames.begin(), kFormatNames.end()},
                   "vectro (the default), arrow, ndjson, json or csv");

  std::string config;
  CLI::App& serve =
      *program.add_subcommand("serve", "Keep streams and windows, and serve them to pages");
  serve.footer(kServeExamples);
  serve.add_option("config", config, "A JSON file")->type_name("")->required();

  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& shown) {
    return program.exit(shown);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = program.get_subcommands();
    Tell(absl::StrCat(error.what(), "; see millrace ",
                      chosen.empty() ? "" : chosen.front()->get_name() + " ", "--help"));
    return kWrongUsage;
  }
  if (serve) {
    const absl::Status outcome = Serve(config, PageFiles());
    std::_Exit(outcome.ok() ? kDone : Fail(outcome));
  }
  return emit ? RunEmitCommand(options, serving) : RunQueryCommand(options);
}

}  // namespace
}  // namespace millrace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe is then an error that ends the run quietly.
  try {
    return millrace::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "millrace: " << error.what() << '\n';
    return millrace::kFailed;
  }
}

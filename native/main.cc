#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <new>

#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/formats/common/format.h"
#include "core/parser/expression/parsed_expression.h"
#include "native/base/browser.h"
#include "native/base/terminal_text.h"
#include "native/cli/commands/commands.h"
#include "native/cli/commands/emit_command.h"
#include "native/cli/input/ui_tables.h"
#include "native/flags.h"
#include "native/libraries/libraries.h"
#include "native/server/http/server.h"

namespace millrace {
namespace {

constexpr const char* kQueryExamples = R"(Examples:
  millrace query orders.ndjson --by region --agg 'n=count()' --agg 'revenue=sum(price)'
  millrace query access.log.gz --where 'status >= 500' --by request.path --sort=-count --limit 10
  millrace query sales.csv --every 1d --time date --agg 'p99(total)' --output csv
  cat quakes.json | millrace query --rows 'features[]' --sort=-properties.mag --limit 5)";

constexpr const char* kSqlExamples = R"help(Examples:
  millrace sql "SELECT region, sum(price) FROM 'orders.ndjson' GROUP BY ALL ORDER BY 2 DESC"
  millrace sql 'FROM o JOIN r USING (region) WHERE price > $least' o=orders.csv r=regions.csv --param least=100
  cat app.log | millrace sql "SELECT date_trunc('day', ts), count(*) FROM stdin GROUP BY 1" --time-zone Asia/Tokyo
  millrace sql --watch "SELECT s, sum(q) FROM 'wss://example.com/trades' WHERE t > now() - INTERVAL 1 MINUTE GROUP BY s"
  millrace sql -f report.sql orders=orders.ndjson.gz --output csv)help";

constexpr const char* kWatchExamples = R"(Examples:
  kubectl logs -f api | millrace watch --where 'status >= 500' --by host --agg 'p99(ms)' --last 1m
  millrace watch tcp://localhost:9000 --by region --every 1s --last 30s --time ts
  millrace watch access.log --follow --by request.path --sort=-count --limit 20 --last 5m
  millrace watch wss://example.com/feed --send '{"subscribe":"trades"}' --by data.s
  millrace watch http://127.0.0.1:7070/streams/orders/windows/live)";

constexpr const char* kSchemaExamples = R"help(Examples:
  millrace schema orders.ndjson
  millrace schema sales.csv --column 'day:date(%d/%m/%Y)' --column zip:category)help";

constexpr const char* kProgramExamples = R"(Examples:
  millrace ui access.log --follow
  millrace sql "SELECT region, count(*) FROM 'orders.ndjson' GROUP BY ALL"
  millrace query orders.ndjson --by region --agg 'n=count()' --agg 'revenue=sum(price)'
  tail -f access.log | millrace watch --by route --agg 'p99(ms)' --last 1m
  millrace schema orders.ndjson

Each command has its own --help.)";

constexpr const char* kEmitExamples = R"(Examples:
  millrace emit demo --listen ws://127.0.0.1:9000 --rate 100000
  millrace emit orders.csv --listen tcp://127.0.0.1:9000 --output arrow --wait-for 2
  tail -f access.log | millrace emit --listen tcp://127.0.0.1:0 --select time,status,ms)";

constexpr const char* kUiExamples = R"(Examples:
  millrace ui access.log --follow
  millrace ui 'logs/access.log*'
  kubectl logs -f api | millrace ui
  millrace ui trades=wss://example.com/feed names=symbols.csv --send '{"subscribe":"trades"}')";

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

constexpr const char* kBackupExamples = R"(Examples:
  millrace backup millrace.json /backups/monday.sqlite

To restore it, put it in an empty data folder as journal.sqlite.)";

// A name may be an expression, with commas of its own.
std::vector<std::string> SplitLists(const std::vector<std::string>& lists) {
  std::vector<std::string> names;
  for (const std::string& list : lists)
    std::ranges::move(SplitList(list), std::back_inserter(names));
  return names;
}

absl::Status RunServeCommand(const std::string& file, std::vector<std::string> discarded_totals) {
  MR_ASSIGN_OR_RETURN(Config config, Config::Load(file));
  config.discarded_totals = std::move(discarded_totals);
  return Serve(std::move(config), PageFiles());
}

absl::Status RunUiCommand(const QueryOptions& options, const UiOptions& ui) {
  MR_ASSIGN_OR_RETURN(std::vector<UiTable> tables, ReadUiTables(options));
  std::vector<StreamConfig> streams;
  streams.reserve(tables.size());
  for (auto& [spec, sources] : tables)
    streams.push_back({.name = spec.name, .spec = spec, .sources = std::move(sources)});
  return ServeForReading(std::move(streams), ui.port, PageFiles(),
                         ui.opens_browser ? OpenBrowser : nullptr);
}

// The core cannot unwind, and other threads would wait for this one for ever.
[[noreturn]] void EndForLackOfMemory() {
  std::fputs("millrace: out of memory; keep fewer rows or groups, or allow the process more\n",
             stderr);
  std::_Exit(kFailed);
}

int Main(int argc, char** argv) {
  CLI::App program("Live analytics on a firehose.", "millrace");
  program.set_version_flag("--version", MILLRACE_VERSION);
  program.require_subcommand(1);
  program.footer(kProgramExamples);
  program.get_formatter()->enable_footer_formatting(false);
  const auto add_command = [&](const char* name, const char* help,
                               const char* examples) -> CLI::App& {
    return *program.add_subcommand(name, help)->footer(examples);
  };
  std::vector<std::string> outputs =
      Format::Names([](const Format& format) { return IsWritable(format) && !format.feed_only; });
  outputs.insert(outputs.begin(), "table");
  constexpr const char* kOutputDefault = "a table on a terminal, otherwise ndjson";

  QueryOptions options;
  SqlOptions sql_options;
  CLI::App& sql = add_command("sql", "Answer a query in DuckDB's SQL", kSqlExamples);
  AddSqlOptions(sql, options, sql_options);
  AddViewOptions(sql, sql_options);
  AddInputOptions(sql, options);
  AddOutputOptions(sql, options, outputs, kOutputDefault);

  CLI::App& query = add_command("query", "Read to the end and print one result", kQueryExamples);
  AddSourceOptions(query, options);
  AddRowOptions(query, options);
  AddSelectOption(query, options);
  AddQuestionOptions(query, options);
  AddTimeOptions(query, options);
  AddInputOptions(query, options);
  AddDedupOptions(query, options);
  AddOutputOptions(query, options, outputs, kOutputDefault);

  WatchOptions watching;
  CLI::App& watch = add_command("watch", "Show a live window", kWatchExamples);
  AddSourceOptions(watch, options, "; or the address of a server's window");
  AddRowOptions(watch, options);
  AddQuestionOptions(watch, options);
  AddWindowOptions(watch, options, watching);
  AddInputOptions(watch, options);
  AddDedupOptions(watch, options);
  AddOutputOptions(watch, options, outputs, kOutputDefault);

  UiOptions ui_options;
  CLI::App& ui = add_command("ui", "Show a live dashboard in the browser", kUiExamples);
  ui.add_flag_callback(
      "--no-open", [&] { ui_options.opens_browser = false; }, "Leave the browser alone");
  ui.add_option("--port", ui_options.port, "On 127.0.0.1; by default any that is free")
      ->type_name("N");
  AddSourceOptions(ui, options, "; NAME=SOURCE names its table");
  AddInputOptions(ui, options);
  AddDedupOptions(ui, options);

  CLI::App& schema = add_command(
      "schema", "Print the inferred format and columns, as a stream's options", kSchemaExamples);
  AddSourceOptions(schema, options);

  AddInputOptions(schema, options);

  CLI::App& functions =
      add_command("functions", "List the functions of SQL and of expressions", "");
  AddFormatOption(functions, options, outputs, kOutputDefault);

  EmitOptions serving;
  CLI::App& emit =
      add_command("emit", "Serve a source's rows, each to one receiver", kEmitExamples);
  AddSourceOptions(emit, options, "; or demo, for made-up orders");
  AddServingOptions(emit, serving);
  AddRowOptions(emit, options);
  AddSelectOption(emit, options);
  AddInputOptions(emit, options);
  AddDedupOptions(emit, options);
  AddOutputOptions(emit, options, Format::Names([](const Format& format) {
                     return IsWritable(format) && !format.file_only;
                   }),
                   "vectro");

  std::string config;
  CLI::App& serve =
      add_command("serve", "Keep streams and windows, and serve them to pages", kServeExamples);
  serve.add_option("config", config, "A JSON file")->type_name("")->required();
  std::vector<std::string> discarded_totals;
  serve.add_flag(
      "--discard-totals{*}", discarded_totals,
      "Let changed windows and views lose what is stored; add =STREAM/WINDOW or =NAME for one");

  std::string copy;
  CLI::App& backup =
      add_command("backup", "Copy a server's journal, even while it runs", kBackupExamples);
  backup.add_option("config", config, "The server's JSON file")->type_name("")->required();
  backup.add_option("file", copy, "The copy, which must not exist yet")->type_name("")->required();

  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& shown) {
    return program.exit(shown);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = program.get_subcommands();
    if (chosen.empty() && argc > 1 && argv[1][0] != '-') {
      std::vector<std::string> known;
      for (const CLI::App* command : program.get_subcommands(nullptr))
        known.push_back(command->get_name());
      return Fail(BadOption("there is no command ", Quoted(argv[1]), Suggest(argv[1], known)));
    }
    Log(absl::StrCat(error.what(), "; see millrace ",
                     chosen.empty() ? "" : chosen.front()->get_name() + " ", "--help"));
    return kWrongUsage;
  }
  if (backup) {
    const absl::Status outcome = BackUp(config, copy);
    return outcome.ok() ? kDone : Fail(outcome);
  }
  if (serve || ui) {
    const absl::Status outcome = ui ? RunUiCommand(options, ui_options)
                                    : RunServeCommand(config, std::move(discarded_totals));
    std::_Exit(outcome.ok() ? kDone : Fail(outcome));
  }
  if (sql) return (sql_options.watches ? RunSqlWatchCommand : RunSqlCommand)(options, sql_options);
  if (functions) return RunFunctionsCommand(options);
  options.sort = SplitLists(options.sort);
  options.select = SplitLists(options.select);
  if (watch) return RunWatchCommand(options, watching);
  if (schema && options.sources.size() > 1) return Fail(BadOption("schema takes one source"));
  if (schema) return RunSchemaCommand(options);
  return emit ? RunEmitCommand(options, serving) : RunQueryCommand(options);
}

}  // namespace
}  // namespace millrace

int main(int argc, char** argv) {
  std::set_new_handler(millrace::EndForLackOfMemory);
  millrace::UseNativeLibraries();
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe is then an error that ends the run quietly.
  try {
    return millrace::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "millrace: " << error.what() << '\n';
    return millrace::kFailed;
  }
}

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>

#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "core/formats/common/format.h"
#include "core/parser/expression/parsed_expression.h"
#include "native/base/browser.h"
#include "native/base/terminal_text.h"
#include "native/cli/commands/commands.h"
#include "native/cli/commands/emit_command.h"
#include "native/cli/input/ui_tables.h"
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

constexpr const char* kSourceHelp =
    "A file or a glob (plain, gzip or zstd), - or nothing for standard input, tcp://HOST:PORT, "
    "listen://HOST:PORT, ws://, wss://, http://, https://, nats://, kafka://, mqtt:// or mqtts://";

// Each use of a repeatable option takes one value, so that a source may follow it.
CLI::Option* AddRepeatable(CLI::App& command, const char* name, std::vector<std::string>& values,
                           const char* form, const char* help) {
  return command.add_option(name, values, help)->type_name(form)->allow_extra_args(false);
}

void AddConnectionOptions(CLI::App& command, QueryOptions& options, const char* follow) {
  command.option_defaults()->group("Sources");
  command.add_flag(follow, options.follow, "Go on reading a file as it grows and is rotated");
  AddRepeatable(command, "--send", options.send, "MESSAGE",
                "Sent on each connection of a socket; repeatable");
  AddRepeatable(command, "-H", options.headers, "'NAME: VALUE'",
                "A header for HTTP or a WebSocket; repeatable");
  command.add_flag("--open", options.open,
                   "listen:// beyond loopback: take senders that do not start with MILLRACE_TOKEN");
  AddRepeatable(command, "--events", options.events, "NAME",
                "Read only the server-sent events of this name; repeatable");
  command
      .add_option("--from", options.from,
                  "Where to begin in JetStream or Kafka: start (the default), now, or a time")
      ->type_name("WHEN");
}

void AddSourceOptions(CLI::App& command, QueryOptions& options, const std::string& more_help = "") {
  command.add_option("source", options.sources, kSourceHelp + more_help)->type_name("");
  AddConnectionOptions(command, options, "-f,--follow");
}

void AddZoneOption(CLI::App& command, QueryOptions& options) {
  command
      .add_option("--time-zone", options.time_zone,
                  "For days, the parts of a date, constants and printing, such as Europe/Paris")
      ->type_name("ZONE")
      ->capture_default_str();
}

void AddSqlOptions(CLI::App& command, QueryOptions& options, SqlOptions& sql) {
  command
      .add_option("sql", options.sources,
                  "The text, and then any NAME=SOURCE. In the text, FROM 'orders.csv', "
                  "FROM 'wss://…' and FROM stdin need no name")
      ->type_name("");
  command.add_option("-f,--file", sql.file, "Read the text from this file")->type_name("FILE");
  AddRepeatable(command, "--param", sql.parameters, "NAME=VALUE",
                "What $NAME stands for; repeatable");
  AddZoneOption(command, options);
  AddConnectionOptions(command, options, "--follow");
}

void AddViewOptions(CLI::App& command, SqlOptions& sql) {
  command.option_defaults()->group("A live view");
  CLI::Option* watch =
      command.add_flag("--watch", sql.watches, "Keep the result current as rows come");
  const auto count = CLI::Range(1LL, 1LL << 53).description("");
  for (CLI::Option* option :
       {AddRepeatable(command, "--key", sql.keys, "[TABLE=]NAME,...",
                      "The table has only the latest row for each key"),
        AddRepeatable(command, "--key-version", sql.versions, "[TABLE=]NAME",
                      "The row with the highest wins, and not the latest"),
        AddRepeatable(command, "--delete-when", sql.deletions, "[TABLE=]EXPR",
                      "Such a row removes its key"),
        AddRepeatable(command, "--merge", sql.merged, "TABLE",
                      "A field that a row lacks keeps its value"),
        AddRepeatable(command, "--time", sql.times, "[TABLE=]NAME",
                      "The column of its time, if that is a plain number"),
        command
            .add_option("--lateness", sql.lateness,
                        "How far out of order a live source may be; by default 5s")
            ->type_name("DURATION"),
        command
            .add_option("--keep-rows", sql.keep_rows,
                        "Of a live source, if the query must be run again")
            ->type_name("N")
            ->check(count)
            ->capture_default_str(),
        command
            .add_option("--keep-windows", sql.keep_windows,
                        "The most window times to list; by default 10000")
            ->type_name("N")
            ->check(count),
        command.add_flag_callback(
            "--no-reconnect", [&] { sql.reconnect = false; }, "End when a socket does")})
    option->needs(watch);
}

void AddRowOptions(CLI::App& command, QueryOptions& options) {
  command.option_defaults()->group("Rows");
  command.add_option("--where", options.where, "Only rows that meet this condition")
      ->type_name("EXPR");
  command.add_option("--limit", options.limit, "Give at most this many rows")
      ->type_name("N")
      ->check(CLI::Range(0LL, 1LL << 53).description(""));
  AddZoneOption(command, options);
}

void AddSelectOption(CLI::App& command, QueryOptions& options) {
  AddRepeatable(command, "--select", options.select, "[NAME=]EXPR,...",
                "The columns to give, unless rows are grouped");
}

void AddQuestionOptions(CLI::App& command, QueryOptions& options) {
  command.option_defaults()->group("Groups and order");
  AddRepeatable(command, "--by", options.by, "[NAME=]EXPR", "A key to group by; repeatable");
  AddRepeatable(command, "--agg", options.aggregates, "[NAME=]AGGREGATE",
                "What to compute; repeatable; by default count()");
  command.add_option("--having", options.having, "Only groups that meet this condition")
      ->type_name("EXPR");
  AddRepeatable(command, "--sort", options.sort, "[-]NAME,...",
                "The order; write --sort=-NAME for descending");
}

void AddTimeOptions(CLI::App& command, QueryOptions& options) {
  command.add_option("--every", options.every, "Also group by slices of this length, as the key t")
      ->type_name("DURATION");
  command.add_option("--time", options.time, "The column for --every, first() and last()")
      ->type_name("COLUMN");
}

void AddWindowOptions(CLI::App& command, QueryOptions& options, WatchOptions& watching) {
  command.option_defaults()->group("The window");
  const auto add = [&](const char* name, std::optional<std::string>& value, const char* help) {
    return command.add_option(name, value, help)->type_name("DURATION");
  };
  add("--last", watching.last,
      "Its length, such as 30s or 5m; by default totals run from the start");
  add("--every", options.every, "The length of a slice; by default a round one that suits --last");
  add("--time", options.time, "The column of the rows' time; by default they go by arrival")
      ->type_name("COLUMN");
  add("--idle", watching.idle,
      "After this much silence, move on with the clock; or off. By default a live feed soon does");
  add("--max-ahead", watching.max_ahead,
      "Times further ahead than this are not believed: 10m, or off");
  command
      .add_option("--max-groups", watching.max_groups, "Fail once a thread holds more than this")
      ->type_name("N")
      ->check(CLI::Range(1LL, 1LL << 53).description(""))
      ->capture_default_str();
  command
      .add_flag_callback(
          "--no-reconnect", [&] { watching.reconnect = false; }, "End when a socket does")
      ->group("Sources");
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
  AddRepeatable(command, "--origin", options.origins, "ORIGIN",
                "A site whose pages may connect, beside loopback's; repeatable");
  command.add_option("--wait-for", options.wait_for, "Receivers to wait for before the first row")
      ->type_name("N")
      ->check(CLI::Range(1, 65536).description(""))
      ->capture_default_str();
}

// As in "a, b or c".
std::string Alternatives(const std::vector<std::string>& names) {
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "), " or ", names.back());
}

void AddInputOptions(CLI::App& command, QueryOptions& options) {
  command.option_defaults()->group("Input (inferred unless given)");
  command.add_option("--format", options.format, Alternatives(Format::Names()))
      ->type_name("FORMAT");
  command
      .add_option("--pattern", options.pattern,
                  "Describes a log's lines: as nginx's log_format does, or by a regular expression "
                  "with named groups")
      ->type_name("TEXT");
  command
      .add_option("--encoding", options.encoding, "Of text that is not UTF-8, such as windows-1252")
      ->type_name("NAME");
  AddRepeatable(command, "--column", options.columns, "NAME:TYPE[=PATH]",
                "TYPE is number, integer, date, date(UNIT), date(PATTERN), date(ZONE), bool, "
                "category or text; repeatable");
  command
      .add_option("--rows", options.rows,
                  "JSON: the array whose elements are the rows, such as 'data[]'")
      ->type_name("PATH");
  command.add_flag("--skip-prefix", options.skip_prefix,
                   "JSON lines: ignore what precedes the first {");
  command.add_flag_callback(
      "--header", [&] { options.header = true; }, "CSV: the columns are named");
  command.add_flag_callback("--no-header", [&] { options.header = false; }, "CSV: they are not");
  command.add_option("--delimiter", options.delimiter, "CSV: such as , ; | or tab")
      ->type_name("MARK");
  command.add_option("--quote", options.quote, "CSV: \" or ' or none")->type_name("MARK");
  command.add_option("--decimal", options.decimal, "The decimal mark: . or ,")->type_name("MARK");
}

void AddDedupOptions(CLI::App& command, QueryOptions& options) {
  AddRepeatable(command, "--dedup", options.dedup, "NAME,...",
                "Drop a row whose values of these were seen lately")
      ->delimiter(',');
  command.add_option("--dedup-last", options.dedup_last, "How many rows --dedup remembers")
      ->type_name("N")
      ->capture_default_str();
}

void AddFormatOption(CLI::App& command, QueryOptions& options,
                     const std::vector<std::string>& formats, const char* by_default) {
  command.option_defaults()->group("Output");
  command
      .add_option("--output", options.output,
                  absl::StrCat(Alternatives(formats), "; by default ", by_default))
      ->type_name("FORMAT")
      ->check(CLI::IsMember(formats).description(""));
}

void AddOutputOptions(CLI::App& command, QueryOptions& options,
                      const std::vector<std::string>& formats, const char* by_default) {
  AddFormatOption(command, options, formats, by_default);
  command.add_option("--threads", options.threads, "By default one a core")
      ->type_name("N")
      ->check(CLI::Range(1U, kMaxWorkers).description(""));
  command.add_flag("--raw-text", options.keeps_formulas,
                   "CSV: put no ' before text that a spreadsheet would run, such as =1+1 or @bob");
  CLI::Option* strict =
      command.add_flag("--strict", options.strict, "Fail on any bad line or value");
  command.add_flag("--lenient", options.lenient, "Give a result however much cannot be read")
      ->excludes(strict);
  command.add_flag("--quiet", options.quiet, "Do not report what was skipped");
}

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
  millrace::UseNativeLibraries();
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe is then an error that ends the run quietly.
  try {
    return millrace::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "millrace: " << error.what() << '\n';
    return millrace::kFailed;
  }
}

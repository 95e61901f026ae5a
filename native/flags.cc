#include "native/flags.h"

#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "core/formats/common/format.h"
#include "native/cli/format_flags.h"

namespace millrace {
namespace {

constexpr const char* kSourceHelp =
    "A file or a glob (plain, gzip or zstd), - or nothing for standard input, tcp://HOST:PORT, "
    "listen://HOST:PORT, ws://, wss://, http://, https://, nats://, kafka://, mqtt:// or mqtts://";

// Each use of a repeatable option takes one value, so that a source may follow it.
CLI::Option* AddRepeatable(CLI::App& command, const char* name, std::vector<std::string>& values,
                           const char* form, const std::string& help) {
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

void AddZoneOption(CLI::App& command, QueryOptions& options) {
  command
      .add_option("--time-zone", options.time_zone,
                  "For days, the parts of a date, constants and printing, such as Europe/Paris")
      ->type_name("ZONE")
      ->capture_default_str();
}

}  // namespace

void AddSourceOptions(CLI::App& command, QueryOptions& options, const std::string& more_help) {
  command.add_option("source", options.sources, kSourceHelp + more_help)->type_name("");
  AddConnectionOptions(command, options, "-f,--follow");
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
                absl::StrCat("TYPE is ", kColumnTypesHelp, "; repeatable"));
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

}  // namespace millrace

#include "native/cli/sql_flags.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/failure.h"
#include "core/base/limits.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/parser/expression/parsed_expression.h"
#include "native/cli/sql_credentials.h"
#include "native/sources/byte_source.h"

namespace millrace {
namespace {

// One byte past the limit is enough for the parser to refuse it.
absl::StatusOr<std::string> ReadSqlFile(const std::string& path) {
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<ByteSource> file, ByteSource::Open(path));
  std::string text(kMaxSqlBytes + 1, '\0');
  MR_ASSIGN_OR_RETURN(const Filled filled, Fill(*file, text, std::chrono::hours(24)));
  text.resize(filled.bytes);
  return text;
}

// A value is a number, true, false or null if JSON would take it for one, and otherwise text.
absl::StatusOr<Json> ReadParameters(std::span<const std::string> arguments) {
  Json parameters = Json::Object();
  for (const std::string& argument : arguments) {
    const size_t equals = argument.find('=');
    if (equals == std::string::npos)
      return BadOption("--param ", Quoted(argument), " must be NAME=VALUE");
    const std::string text = argument.substr(equals + 1);
    const Json value = Json::Parse(text).value_or(Json(text));
    parameters.Set(argument.substr(0, equals),
                   value.is_array() || value.is_object() ? Json(text) : value);
  }
  return parameters;
}

// Of [TABLE=]VALUE. A table's name may have an = of its own, and so may the value.
absl::StatusOr<std::pair<size_t, std::string>> SplitTable(std::string_view flag,
                                                          const std::string& argument,
                                                          std::span<const std::string> tables) {
  for (size_t i = 0; i < tables.size(); ++i) {
    const std::string start = tables[i] + "=";
    if (absl::StartsWithIgnoreCase(argument, start) &&
        !argument.substr(start.size()).starts_with('='))
      return std::pair(i, argument.substr(start.size()));
  }
  if (tables.size() == 1) return std::pair(size_t{0}, argument);
  return BadOption(flag, " ", Quoted(argument), " must start with TABLE=, where the tables are ",
                   QuotedList({tables.begin(), tables.end()}));
}

}  // namespace

absl::StatusOr<std::vector<Json>> ReadStreamFlags(const SqlOptions& sql,
                                                  std::span<const std::string> tables) {
  std::vector<Json> streams;
  for (const std::string& table : tables) streams.push_back(Json::Object({{"name", table}}));
  const std::tuple<const char*, std::string_view, const std::vector<std::string>&> flags[] = {
      {"--key", "key", sql.keys},
      {"--key-version", "version", sql.versions},
      {"--delete-when", "deleteWhen", sql.deletions},
      {"--time", "timeColumn", sql.times}};
  for (const auto& [flag, option, arguments] : flags) {
    for (const std::string& argument : arguments) {
      MR_ASSIGN_OR_RETURN(const auto split, SplitTable(flag, argument, tables));
      Json& stream = streams[split.first];
      if (!stream[option].is_null())
        return BadOption(flag, " is given twice for ", Quoted(tables[split.first]));
      stream.Add(std::string(option),
                 option == "key" ? Json::Array(SplitList(split.second)) : Json(split.second));
    }
  }
  for (const std::string& table : sql.merged) {
    const auto found = std::ranges::find(tables, table);
    if (found == tables.end())
      return BadOption("--merge: there is no table ", Quoted(table),
                       Suggest(table, {tables.begin(), tables.end()}));
    streams[found - tables.begin()].Set("merge", true);
  }
  for (Json& stream : streams) {
    if (sql.lateness) stream.Add("lateness", *sql.lateness);
  }
  return streams;
}

absl::StatusOr<SqlSpec> TakeSqlSpec(const SqlOptions& sql, QueryOptions& options) {
  SqlSpec spec;
  MR_ASSIGN_OR_RETURN(spec.parameters, ReadParameters(sql.parameters));
  MR_ASSIGN_OR_RETURN(spec.zone, TimeZone::Find(options.time_zone));
  if (sql.file) {
    absl::StatusOr<std::string> text = ReadSqlFile(*sql.file);
    MR_RETURN_IF_ERROR(Within(*sql.file, text.status()));
    spec.text = *std::move(text);
  } else {
    if (options.sources.empty()) return BadOption("give the SQL, or -f and a file that has it");
    spec.text = options.sources.front();
    options.sources.erase(options.sources.begin());
  }
  options.sources_in_sql = HideCredentials(spec.text);
  return spec;
}

}  // namespace millrace

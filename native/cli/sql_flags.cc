#include "native/cli/sql_flags.h"

#include <utility>

#include "core/base/failure.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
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

}  // namespace

absl::StatusOr<SqlSpec> TakeSqlSpec(const SqlOptions& sql, QueryOptions& options) {
  SqlSpec spec;
  MR_ASSIGN_OR_RETURN(spec.parameters, ReadParameters(sql.parameters));
  MR_ASSIGN_OR_RETURN(spec.zone, TimeZone::Find(options.time_zone));
  if (sql.file) {
    absl::StatusOr<std::string> text = ReadSqlFile(*sql.file);
    MR_RETURN_IF_ERROR(Within(*sql.file, text.status()));
    spec.text = *std::move(text);
    return spec;
  }
  if (options.sources.empty()) return BadOption("give the SQL, or -f and a file that has it");
  spec.text = options.sources.front();
  options.sources.erase(options.sources.begin());
  return spec;
}

}  // namespace millrace

#include "native/cli/format_flags.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/options.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

// Reads NAME:TYPE[=PATH], where a date's TYPE may be date(UNIT) or date(PATTERN).
absl::StatusOr<std::pair<std::string, Json>> ParseColumn(std::string_view argument) {
  for (size_t colon = argument.find(':'); colon != std::string_view::npos;
       colon = argument.find(':', colon + 1)) {
    std::string_view rest = argument.substr(colon + 1);
    const std::string_view type = rest.substr(0, rest.find_first_of("(="));
    if (std::ranges::count(kColumnTypeNames, type) == 0) continue;
    rest.remove_prefix(type.size());
    Json column = Json::Object({{"type", type}});
    if (const size_t close = rest.find(')');
        rest.starts_with('(') && close != std::string_view::npos) {
      const std::string_view detail = rest.substr(1, close - 1);
      column.Add(absl::StrContains(detail, '%') ? "pattern" : "unit", detail);
      rest.remove_prefix(close + 1);
    }
    if (rest.starts_with('=')) column.Add("path", rest.substr(1));
    if (rest.empty() || rest.starts_with('='))
      return std::pair(std::string(argument.substr(0, colon)), std::move(column));
  }
  return BadOption("--column ", Quoted(argument),
                   " must be NAME:TYPE or NAME:TYPE=PATH, with a TYPE of number, integer, date, "
                   "date(UNIT), date(PATTERN), bool, category or text");
}

}  // namespace

absl::StatusOr<FormatOptions> ReadFormatFlags(const QueryOptions& options) {
  Json given = Json::Object({{"skipPrefix", options.skip_prefix}});
  if (options.format) given.Add("format", *options.format);
  if (options.rows) given.Add("rows", *options.rows);
  if (options.header) given.Add("header", *options.header);
  if (options.delimiter) given.Add("delimiter", *options.delimiter);
  if (options.decimal) given.Add("decimal", *options.decimal);
  Options reader(given, "query");
  FormatOptions format = FormatOptions::Read(reader);
  MR_RETURN_IF_ERROR(reader.Finish());
  return format;
}

absl::StatusOr<Json> GivenColumns(const QueryOptions& options) {
  Json declared = Json::Object();
  for (const std::string& argument : options.columns) {
    MR_ASSIGN_OR_RETURN(auto column, ParseColumn(argument));
    declared.Set(column.first, std::move(column.second));
  }
  return declared;
}

}  // namespace millrace

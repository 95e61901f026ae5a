#include "native/cli/format_flags.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/base/options.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

// Reads NAME:TYPE[=PATH], where a date's TYPE may be followed by (UNIT), (PATTERN) and (ZONE).
absl::StatusOr<std::pair<std::string, Json>> ParseColumn(std::string_view argument) {
  for (size_t colon = argument.find(':'); colon != std::string_view::npos;
       colon = argument.find(':', colon + 1)) {
    std::string_view rest = argument.substr(colon + 1);
    const std::string_view type = rest.substr(0, rest.find_first_of("(="));
    if (std::ranges::count(kTypeNames, type) == 0) continue;
    rest.remove_prefix(type.size());
    Json column = Json::Object({{"type", type}});
    while (rest.starts_with('(') && absl::StrContains(rest, ')')) {
      const std::string_view detail = rest.substr(1, rest.find(')') - 1);
      const bool is_zone = !detail.empty() && absl::ascii_isupper(detail.front());
      const std::string_view option = is_zone ? "zone" : "unit";
      column.Set(absl::StrContains(detail, '%') ? "pattern" : option, detail);
      rest.remove_prefix(detail.size() + 2);
    }
    if (rest.starts_with('=')) column.Add("path", rest.substr(1));
    if (rest.empty() || rest.starts_with('='))
      return std::pair(std::string(argument.substr(0, colon)), std::move(column));
  }
  return BadOption("--column ", Quoted(argument),
                   " must be NAME:TYPE or NAME:TYPE=PATH, with a TYPE of ", kColumnTypesHelp);
}

}  // namespace

absl::StatusOr<FormatOptions> ReadFormatFlags(const QueryOptions& options) {
  Json given = Json::Object({{"skipPrefix", options.skip_prefix}});
  if (options.format) given.Add("format", *options.format);
  if (options.encoding) given.Add("encoding", *options.encoding);
  if (options.quote) given.Add("quote", *options.quote);
  if (options.rows) given.Add("rows", *options.rows);
  if (options.header) given.Add("header", *options.header);
  if (options.delimiter) given.Add("delimiter", *options.delimiter);
  if (options.decimal) given.Add("decimal", *options.decimal);
  if (options.pattern) given.Add("pattern", *options.pattern);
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

std::string WithFlagNames(std::string_view message) {
  std::vector<std::pair<std::string, std::string>> phrases = {
      {"set the format to", "set --format"},
      {"a 'pattern' can", "--pattern can"},
      {"with a 'pattern'", "with --pattern"},
      {"in 'pattern',", "in --pattern,"},
      {"'pattern' needs", "--pattern needs"}};
  constexpr std::pair<std::string_view, std::string_view> kFlags[] = {
      {"decimal", "--decimal"},
      {"dedup", "--dedup"},
      {"delimiter", "--delimiter"},
      {"encoding", "--encoding"},
      {"every", "--every"},
      {"format", "--format"},
      {"header", "--header"},
      {"maxAhead", "--max-ahead"},
      {"pattern", "--pattern"},
      {"quote", "--quote"},
      {"rows", "--rows"},
      {"select", "--select"},
      {"skipPrefix", "--skip-prefix"},
      {"sort", "--sort"},
      {"timeColumn", "--time"}};
  // A field may have such a name too, so only these ways of naming an option are changed.
  constexpr std::pair<std::string_view, std::string_view> kPhrases[] = {
      {"set ", ""},       {"raise ", ""},    {"path in ", ""},
      {"array of ", ""},  {"array in ", ""}, {"belongs in ", ""},
      {"", " names the"}, {"", " must be"},  {"", " is only for"}};
  for (const auto& [option, flag] : kFlags) {
    for (const auto& [before, after] : kPhrases) {
      phrases.emplace_back(absl::StrCat(before, "'", option, "'", after),
                           absl::StrCat(before, flag, after));
    }
  }
  phrases.emplace_back("set 'rows' to '", "try --rows '");
  return absl::StrReplaceAll(message, phrases);
}

}  // namespace millrace

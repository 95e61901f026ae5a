#include "core/formats/csv/csv_directives.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

// Empty unless it is such a directive.
std::string_view NamesIn(std::string_view line) {
  for (const std::string_view lead : {"#Fields:", "#fields\t"}) {
    if (line.starts_with(lead)) return absl::StripAsciiWhitespace(line.substr(lead.size()));
  }
  return "";
}

}  // namespace

std::optional<bool> HasFieldsDirective(std::string_view lines) {
  if (lines.empty()) return std::nullopt;
  for (const std::string_view line : absl::StrSplit(lines.substr(0, kHeaderSearchBytes),
                                                    absl::ByAnyChar("\r\n"), absl::SkipEmpty())) {
    if (!line.starts_with('#')) return false;
    if (!NamesIn(line).empty()) return true;
  }
  return lines.size() < kHeaderSearchBytes ? std::nullopt : std::optional(false);
}

std::optional<CsvDialect> ReadFieldsDirective(std::string_view line) {
  const std::string_view names = NamesIn(line);
  if (names.empty()) return std::nullopt;
  const size_t separator = names.find_first_of(" \t,");
  const char between = separator == std::string_view::npos ? '\t' : names[separator];
  CsvDialect dialect{.syntax = {between == ' ' ? kAuto : between, between == '\t' ? '\0' : '"'},
                     .has_header = true,
                     .has_directives = true};
  for (const std::string_view name : absl::StrSplit(names, between, absl::SkipWhitespace())) {
    if (dialect.names.size() < kMaxColumns)
      dialect.names.push_back(Excerpt(absl::StripAsciiWhitespace(name), kMaxInferredNameBytes));
  }
  if (dialect.names.empty()) return std::nullopt;
  dialect.fields.assign(dialect.names.size(), {.mark = '.'});
  return dialect;
}

// CloudFront has spaces between its names, and tabs between its values.
void SettleDelimiter(std::string_view row, CsvDialect& dialect) {
  if (dialect.syntax.delimiter != kAuto) return;
  dialect.syntax = absl::StrContains(row, '\t') ? CsvSyntax{'\t', '\0'} : CsvSyntax{' ', '"'};
}

}  // namespace millrace

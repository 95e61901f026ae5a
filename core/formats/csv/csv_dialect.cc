#include "core/formats/csv/csv_dialect.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"
#include "core/base/wire.h"

namespace millrace {
namespace {

// In a note, in place of whether there is a header.
constexpr uint8_t kNamedByDirective = 2;

std::string PositionalName(size_t field) { return absl::StrCat("column", field + 1); }

}  // namespace

std::string FoldName(std::string_view name) {
  return ToLower(absl::StripLeadingAsciiWhitespace(absl::StripPrefix(name, "#")));
}

CsvSyntax ChooseSyntax(const DecodeSpec& spec, char delimiter, size_t width) {
  const bool in_doubt = delimiter == '\t' && !spec.quote;
  return {delimiter, spec.quote.value_or('"'),
          static_cast<uint16_t>(in_doubt ? std::min(width, kMaxColumns) : 0)};
}

CsvDialect CsvDialect::Create(const DecodeSpec& spec, char delimiter, size_t width) {
  CsvDialect dialect{.syntax = ChooseSyntax(spec, delimiter, width)};
  dialect.fields.resize(width);
  for (size_t i = 0; i < width && spec.openness != Openness::kDeclared; ++i)
    dialect.names.push_back(PositionalName(i));
  return dialect;
}

CsvDialect CsvDialect::FromHeader(const DecodeSpec& spec, char delimiter, const CsvRecord& header) {
  CsvDialect dialect = Create(spec, delimiter, header.filled);
  dialect.has_header = true;
  dialect.has_spare_field = header.width > header.filled;
  dialect.names = HeaderNames(header);
  const auto fields = std::span(header.fields).first(header.filled);
  dialect.spaced = fields.size() > 1 && std::ranges::all_of(fields.subspan(1), [](CsvField field) {
                     return !field.quoted && field.text.starts_with(' ');
                   });
  dialect.quotes_names = std::ranges::all_of(fields, &CsvField::quoted);
  if (dialect.quotes_names) dialect.syntax.plain_width = 0;
  return dialect;
}

void CsvDialect::AddRowNames() {
  has_row_names = true;
  std::string name = PositionalName(0);
  while (std::ranges::find(names, name) != names.end()) name += "_1";
  names.insert(names.begin(), std::move(name));
  fields.emplace_back();
  syntax.plain_width += syntax.plain_width != 0;
}

std::string CsvDialect::ToNote() const {
  WireWriter out;
  out.Put(syntax);
  out.Put<uint8_t>(has_directives ? kNamedByDirective : has_header);
  out.Put<uint8_t>(has_row_names);
  out.Put<uint8_t>(spaced);
  out.Put<uint8_t>(quotes_names);
  out.Put<uint8_t>(has_spare_field);
  out.PutVector(fields);
  for (const std::string& name : names) out.PutText(name);
  out.Put('\0');
  return std::move(out).Take();
}

CsvDialect CsvDialect::FromNote(std::string_view note) {
  WireReader in(note);
  const auto syntax = in.Get<CsvSyntax>();
  const auto naming = in.Get<uint8_t>();
  CsvDialect dialect{.syntax = syntax,
                     .has_header = naming != 0,
                     .has_directives = naming == kNamedByDirective,
                     .has_row_names = in.Get<uint8_t>() != 0,
                     .spaced = in.Get<uint8_t>() != 0,
                     .quotes_names = in.Get<uint8_t>() != 0,
                     .has_spare_field = in.Get<uint8_t>() != 0,
                     .fields = in.GetVector<Field>()};
  while (in.remaining() > 1) dialect.names.emplace_back(in.GetText());
  return dialect;
}

std::vector<std::string> HeaderNames(const CsvRecord& record) {
  std::vector<std::string> names;
  std::string scratch;
  for (size_t i = 0; i < std::min(record.filled, record.fields.size()); ++i) {
    std::string_view written = absl::StripPrefix(record.fields[i].Content(scratch), kByteOrderMark);
    if (i == 0 && IsComment(record.text)) absl::ConsumePrefix(&written, "# ");
    names.push_back(ToValidUtf8(absl::StripAsciiWhitespace(written)));
  }
  // A name that is made up must not be one that is written further on.
  const absl::flat_hash_set<std::string> written(names.begin(), names.end());
  absl::flat_hash_set<std::string> taken;
  for (size_t i = 0; i < names.size(); ++i) {
    std::string& name = names[i];
    if (!name.empty() && taken.insert(name).second) continue;
    if (name.empty()) name = PositionalName(i);
    while (written.contains(name) || !taken.insert(name).second) absl::StrAppend(&name, "_", i + 1);
  }
  return names;
}

std::vector<std::optional<size_t>> FindFields(std::span<const ColumnSpec> columns,
                                              std::span<const std::string> header) {
  absl::flat_hash_map<std::string, size_t> exact;
  absl::flat_hash_map<std::string, size_t> folded;
  for (size_t field = 0; field < header.size(); ++field) {
    exact.try_emplace(header[field], field);
    folded.try_emplace(FoldName(header[field]), field);
  }
  std::vector<std::optional<size_t>> fields(columns.size());
  for (size_t i = 0, position = 0; i < columns.size(); ++i) {
    const std::string_view heading = absl::StripAsciiWhitespace(columns[i].heading);
    if (const auto same = exact.find(heading); same != exact.end()) {
      fields[i] = same->second;
    } else if (columns[i].reads_provenance) {
      continue;
    } else if (header.empty()) {
      fields[i] = position++;
    } else if (const auto alike = folded.find(FoldName(heading)); alike != folded.end()) {
      fields[i] = alike->second;
    }
  }
  return fields;
}

size_t CountNamed(std::span<const ColumnSpec> columns, const CsvRecord& record) {
  if (columns.empty() || record.filled == 0) return 0;
  return std::ranges::count_if(FindFields(columns, HeaderNames(record)),
                               [](std::optional<size_t> field) { return field.has_value(); });
}

absl::Status CheckFieldCount(const CsvRecord& record) {
  if (record.filled <= kMaxColumns) return absl::OkStatus();
  return LimitExceeded("the CSV has more fields than the limit of 4,096 columns");
}

std::string TwoDelimiters(char one, char other) {
  return absl::StrCat("the delimiter could be ", Quoted({&one, 1}), " or ", Quoted({&other, 1}),
                      "; set 'delimiter'");
}

char DeclaredDelimiter(std::string_view line) {
  constexpr std::string_view kPrefix = "sep=";
  const bool declares =
      line.size() > kPrefix.size() + 1 && absl::StartsWithIgnoreCase(line, kPrefix) &&
      absl::StrContains(kDelimiters, line[kPrefix.size()]) && IsLineEnd(line[kPrefix.size() + 1]);
  return declares ? line[kPrefix.size()] : kAuto;
}

}  // namespace millrace

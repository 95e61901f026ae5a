#include "core/formats/csv/csv_dialect.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"
#include "core/base/wire.h"

namespace millrace {

std::string CsvDialect::ToNote() const {
  WireWriter out;
  out.Put(delimiter);
  out.Put(decimal);
  out.Put<uint8_t>(spaced);
  for (const std::string& name : header) out.PutText(name);
  return std::move(out).Take();
}

CsvDialect CsvDialect::FromNote(std::string_view note) {
  WireReader in(note);
  CsvDialect dialect{
      .delimiter = in.Get<char>(), .decimal = in.Get<char>(), .spaced = in.Get<uint8_t>() != 0};
  while (!in.done()) dialect.header.emplace_back(in.GetText());
  return dialect;
}

std::vector<std::string> HeaderNames(const CsvRecord& record) {
  std::vector<std::string> names;
  absl::flat_hash_set<std::string> taken;
  std::string scratch;
  for (size_t i = 0; i < std::min(record.filled, record.fields.size()); ++i) {
    const std::string_view written =
        absl::StripPrefix(record.fields[i].Content(scratch), kByteOrderMark);
    std::string name = Excerpt(absl::StripAsciiWhitespace(written), written.size() * 3);
    if (name.empty()) name = absl::StrCat("column", i + 1);
    while (!taken.insert(name).second) absl::StrAppend(&name, "_", i + 1);
    names.push_back(std::move(name));
  }
  return names;
}

std::vector<std::optional<size_t>> FindFields(std::span<const ColumnSpec> columns,
                                              std::span<const std::string> header) {
  absl::flat_hash_map<std::string, size_t> exact;
  absl::flat_hash_map<std::string, size_t> folded;
  for (size_t field = 0; field < header.size(); ++field) {
    exact.try_emplace(header[field], field);
    folded.try_emplace(ToLower(header[field]), field);
  }
  std::vector<std::optional<size_t>> fields(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string_view heading = absl::StripAsciiWhitespace(columns[i].heading);
    if (header.empty()) {
      fields[i] = i;
    } else if (const auto same = exact.find(heading); same != exact.end()) {
      fields[i] = same->second;
    } else if (const auto alike = folded.find(ToLower(heading)); alike != folded.end()) {
      fields[i] = alike->second;
    }
  }
  return fields;
}

char DeclaredDelimiter(std::string_view line) {
  constexpr std::string_view kPrefix = "sep=";
  const bool declares =
      line.size() > kPrefix.size() + 1 && absl::StartsWithIgnoreCase(line, kPrefix) &&
      absl::StrContains(kDelimiters, line[kPrefix.size()]) && IsLineEnd(line[kPrefix.size() + 1]);
  return declares ? line[kPrefix.size()] : kAuto;
}

}  // namespace millrace

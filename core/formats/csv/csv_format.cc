#include "core/formats/csv/csv_format.h"

#include "core/formats/common/inference/survey.h"
#include "core/formats/csv/csv_decoder.h"
#include "core/formats/csv/csv_dialect.h"
#include "core/formats/csv/csv_encoder.h"
#include "core/formats/csv/csv_recognition.h"
#include "core/formats/csv/csv_splitter.h"

namespace millrace {
namespace {

constexpr std::string_view kCsvOptions[] = {"encoding", "header", "delimiter", "quote", "decimal"};

void FindCsvFields(const DecodeSpec& spec, const Morsel& morsel, Survey& survey) {
  const CsvDialect dialect = CsvDialect::FromNote(morsel.note);
  for (const std::string& name : dialect.names) survey.Field(name);
  bool point = false;
  bool comma = false;
  for (const CsvDialect::Field& field : dialect.fields) {
    point |= field.mark == '.';
    comma |= field.mark == ',';
  }
  FormatOptions& found = survey.found;
  found.format = &kCsvFormat;
  found.encoding = spec.encoding;
  found.header = dialect.has_header;
  found.delimiter = dialect.has_directives ? kAuto : dialect.syntax.delimiter;
  found.quote = spec.quote;
  found.decimal = spec.decimal;
  if (dialect.has_directives) return;
  // Between commas a point goes without saying.
  if (comma != point && (comma || found.delimiter != ',')) found.decimal = comma ? ',' : '.';
}

std::optional<Morsel> TakeCsvRecords(Morsel& morsel, size_t bytes) {
  const CsvSyntax syntax = CsvDialect::FromNote(morsel.note).syntax;
  size_t taken = 0;
  for (CsvRecord record; taken < std::min(bytes, morsel.text.size()); taken += record.text.size()) {
    // Where a damaged one ends can depend on what follows it.
    if (record.Read(morsel.text.substr(taken), syntax, false) != CsvRecord::Outcome::kWhole)
      return std::nullopt;
  }
  if (taken == morsel.text.size()) return std::nullopt;
  Morsel head = morsel.TakeHead(taken);
  head.note.back() &= ~CsvDialect::kLacksLineEnd;
  return head;
}

}  // namespace

constexpr Format kCsvFormat = {
    .name = "csv",
    .description = "CSV",
    .options = kCsvOptions,
    .tabular = true,
    .recognise = RecogniseCsv,
    .find_fields = FindCsvFields,
    .take_head = TakeCsvRecords,
    .create_splitter = CreateCsvSplitter,
    .create_decoder = CreateCsvDecoder,
    .create_encoder = kWritesText ? CreateCsvEncoder : nullptr,
};

}  // namespace millrace

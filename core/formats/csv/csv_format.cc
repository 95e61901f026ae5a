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
  found.delimiter = dialect.syntax.delimiter;
  found.quote = spec.quote;
  found.decimal = spec.decimal;
  // Between commas a point goes without saying.
  if (comma != point && (comma || found.delimiter != ',')) found.decimal = comma ? ',' : '.';
}

}  // namespace

constexpr Format kCsvFormat = {
    .name = "csv",
    .description = "CSV",
    .options = kCsvOptions,
    .tabular = true,
    .recognise = RecogniseCsv,
    .find_fields = FindCsvFields,
    .create_splitter = CreateCsvSplitter,
    .create_decoder = CreateCsvDecoder,
    .create_encoder = kWritesText ? CreateCsvEncoder : nullptr,
};

}  // namespace millrace

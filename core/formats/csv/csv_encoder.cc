#include "core/formats/csv/csv_encoder.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "core/base/text/number_text.h"
#include "core/formats/common/output/text_encoder.h"

namespace millrace {
namespace {

class CsvEncoder final : public Encoder {
 public:
  CsvEncoder(const Schema& schema, const EncodeOptions& options)
      : Encoder(schema), options_(options) {}

  void Begin(Messages& out) override {
    std::string& text = out.emplace_back();
    for (const std::string& name : schema().names())
      absl::StrAppend(&text, text.empty() ? "" : ",", Field(name));
    text += '\n';
  }

 private:
  void WriteFrame(const RecordBatch& rows, size_t first, size_t count, Messages& out) override {
    std::string& text = out.emplace_back();
    for (size_t row = first; row < first + count; ++row) {
      for (size_t i = 0; i < schema().size(); ++i) {
        const Column& column = *rows.columns[i];
        if (i > 0) text += ',';
        if (column.Has(row)) {
          text += column.is_string()
                      ? Field(column.Text(row))
                      : FormatValue(column, row, schema().types()[i], schema().zone());
        } else if (schema().size() == 1) {
          text += "\"\"";  // The row would otherwise be a blank line.
        }
      }
      text += '\n';
    }
  }

  std::string Field(std::string_view text) const {
    const auto spell = options_.disarms_formulas ? ToInertCsvField : ToCsvField;
    return options_.escape != nullptr ? spell(options_.escape(text)) : spell(text);
  }

  EncodeOptions options_;
};

}  // namespace

std::string ToCsvField(std::string_view text) {
  // Where another mark is the delimiter, what follows it would start a cell.
  const bool padded = text.starts_with(' ') && text.ends_with(' ');
  if (!text.empty() && !padded && text.find_first_of(",;|\t\"\r\n") == std::string_view::npos)
    return std::string(text);
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string ToInertCsvField(std::string_view text) {
  const std::string_view start = text.substr(std::min(text.find_first_not_of(' '), text.size()), 1);
  const bool formula = start.find_first_of("=+-@\t\r") == 0 && !ParseNumber(text);
  return ToCsvField(absl::StrCat(formula ? "'" : "", text));
}

std::unique_ptr<Encoder> CreateCsvEncoder(const Schema& schema, const EncodeOptions& options) {
  return std::make_unique<CsvEncoder>(schema, options);
}

}  // namespace millrace

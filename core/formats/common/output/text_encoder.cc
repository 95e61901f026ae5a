#include "core/formats/common/output/text_encoder.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "core/base/json.h"
#include "core/base/text/number_text.h"
#include "core/base/time/calendar.h"

namespace millrace {
namespace {

class JsonEncoder final : public Encoder {
 public:
  explicit JsonEncoder(const Schema& schema) : Encoder(schema) {
    for (const std::string& name : schema.names())
      keys_.push_back(absl::StrCat(keys_.empty() ? "" : ",", Json(name).Write(), ":"));
  }

  void AppendRow(const RecordBatch& rows, size_t row, size_t columns, std::string& text) const {
    text += '{';
    for (size_t i = 0; i < columns; ++i) {
      const Column& column = *rows.columns[i];
      text += keys_[i];
      if (!column.Has(row)) {
        text += "null";
      } else if (column.is_string()) {
        AppendJsonString(column.Text(row), text);
      } else {
        const Type type = schema().types()[i];
        text += FormatValue(column.numbers[row], type == Type::kDate ? Type::kNumber : type);
      }
    }
    text += '}';
  }

 private:
  void WriteFrame(const RecordBatch& rows, size_t first, size_t count, Messages& out) override {
    std::string& text = out.emplace_back();
    for (size_t row = first; row < first + count; ++row) {
      AppendRow(rows, row, keys_.size(), text);
      text += '\n';
    }
  }

  std::vector<std::string> keys_;
};

class CsvEncoder final : public Encoder {
 public:
  CsvEncoder(const Schema& schema, std::string (*field)(std::string_view))
      : Encoder(schema), field_(field) {}

  void Begin(Messages& out) override {
    std::string& text = out.emplace_back();
    for (const std::string& name : schema().names())
      absl::StrAppend(&text, text.empty() ? "" : ",", field_(name));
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
          text += column.is_string() ? field_(column.Text(row))
                                     : FormatValue(column.numbers[row], schema().types()[i]);
        } else if (schema().size() == 1) {
          text += "\"\"";  // The row would otherwise be a blank line.
        }
      }
      text += '\n';
    }
  }

  std::string (*field_)(std::string_view);
};

}  // namespace

std::string FormatNumber(double number) {
  if (std::isinf(number)) return number > 0 ? "1e999" : "-1e999";
  const double magnitude = std::abs(number);
  const bool plain = magnitude == 0 || (magnitude >= 1e-6 && magnitude < 1e21);
  std::array<char, 48> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), number,
                        plain ? std::chars_format::fixed : std::chars_format::scientific)
              .ptr};
}

std::string FormatDate(double ms) {
  if (!DayOf(ms)) return FormatNumber(ms);
  const double whole = std::floor(ms);
  const absl::Time time = absl::FromUnixMillis(static_cast<int64_t>(whole)) +
                          absl::Microseconds(std::llround((ms - whole) * 1000));
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ", time, absl::UTCTimeZone());
}

std::string FormatValue(double value, Type type) {
  if (type == Type::kBool) return value != 0 ? "true" : "false";
  return type == Type::kDate ? FormatDate(value) : FormatNumber(value);
}

std::string ToCsvField(std::string_view text) {
  // Where another mark is the delimiter, what follows it would start a cell.
  if (!text.empty() && text.find_first_of(",;\t\"\r\n") == std::string_view::npos)
    return std::string(text);
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string ToInertCsvField(std::string_view text) {
  const std::string_view start = text.substr(std::min(text.find_first_not_of(' '), text.size()), 1);
  const bool formula = start.find_first_of("=+-@\t\r") == 0 && !ParseNumber(text);
  return ToCsvField(absl::StrCat(formula ? "'" : "", text));
}

std::unique_ptr<Encoder> CreateJsonEncoder(const Schema& schema) {
  return std::make_unique<JsonEncoder>(schema);
}

std::vector<std::string> JsonRows(const Schema& schema, const RecordBatch& rows, size_t columns) {
  const JsonEncoder encoder(schema);
  std::vector<std::string> objects(rows.rows());
  for (size_t row = 0; row < objects.size(); ++row)
    encoder.AppendRow(rows, row, std::min(columns, schema.size()), objects[row]);
  return objects;
}

std::unique_ptr<Encoder> CreateCsvEncoder(const Schema& schema,
                                          std::string (*field)(std::string_view)) {
  return std::make_unique<CsvEncoder>(schema, field);
}

std::unique_ptr<Encoder> CreateFeedEncoder(Format format, const Schema& schema) {
  if (IsBinary(format)) return Encoder::Create(format, schema);
  return format == Format::kCsv ? CreateCsvEncoder(schema, ToCsvField) : CreateJsonEncoder(schema);
}

}  // namespace millrace

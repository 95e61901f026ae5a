#include "native/cli/printer.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/json.h"
#include "native/cli/value_format.h"

namespace millrace {
namespace {

// Collects a heading and rows as text, and writes it in large pieces.
class TextPrinter : public Printer {
 public:
  explicit TextPrinter(std::FILE* out) : out_(out) {}

  absl::Status Print(const Result& result, size_t rows) final {
    Begin(result, rows);
    started_ = true;
    for (size_t row = 0; row < rows; ++row) {
      for (size_t column = 0; column < result.schema.size(); ++column)
        AppendCell(result, row, column);
      EndRow();
      if (text_.size() >= kDecodeBytes) MR_RETURN_IF_ERROR(Write());
    }
    return Write();
  }

 protected:
  virtual void Begin(const Result& result, size_t rows) = 0;
  virtual void AppendCell(const Result& result, size_t row, size_t column) = 0;
  virtual void EndRow() { text_ += '\n'; }

  absl::Status Write() {
    const bool written =
        std::fwrite(text_.data(), 1, text_.size(), out_) == text_.size() && std::fflush(out_) == 0;
    text_.clear();
    if (written) return absl::OkStatus();
    return errno == EPIPE
               ? Closed("the output was closed")
               : BadInput("cannot write the output: ", std::generic_category().message(errno));
  }

  std::FILE* out_;
  std::string text_;
  bool started_ = false;
};

// A cell that is not a string, or nothing if it is missing.
std::optional<std::string> NumberCell(const Result& result, size_t row, size_t column,
                                      bool iso_dates) {
  const double number = result.frame.columns[column]->numbers[row];
  const Type type = result.schema.types()[column];
  if (IsMissing(number)) return std::nullopt;
  if (type == Type::kBool) return number != 0 ? "true" : "false";
  return type == Type::kDate && iso_dates ? FormatDate(number) : FormatNumber(number);
}

std::optional<std::string_view> StringCell(const Column& column, size_t row) {
  return column.codes[row] == kMissingCode ? std::nullopt
                                           : std::optional((*column.labels)[column.codes[row]]);
}

class JsonPrinter final : public TextPrinter {
  using TextPrinter::TextPrinter;

  void Begin(const Result& result, size_t /*rows*/) override {
    for (size_t i = keys_.size(); i < result.schema.size(); ++i) {
      keys_.push_back(
          absl::StrCat(i == 0 ? "{" : ",", Json(result.schema.names()[i]).Write(), ":"));
    }
  }

  void AppendCell(const Result& result, size_t row, size_t column) override {
    text_ += keys_[column];
    if (!IsString(result.schema.types()[column])) {
      text_ += NumberCell(result, row, column, /*iso_dates=*/false).value_or("null");
    } else if (const auto text = StringCell(*result.frame.columns[column], row)) {
      AppendJsonString(*text, text_);
    } else {
      text_ += "null";
    }
  }

  void EndRow() override { text_ += "}\n"; }

  std::vector<std::string> keys_;
};

class CsvPrinter final : public TextPrinter {
  using TextPrinter::TextPrinter;

  void Begin(const Result& result, size_t /*rows*/) override {
    if (started_) return;
    for (const std::string& name : result.schema.names())
      absl::StrAppend(&text_, text_.empty() ? "" : ",", Field(name));
    EndRow();
  }

  void AppendCell(const Result& result, size_t row, size_t column) override {
    // A row of one missing value would otherwise be a blank line.
    const std::string missing = result.schema.size() == 1 ? "\"\"" : "";
    if (column > 0) text_ += ',';
    if (IsString(result.schema.types()[column])) {
      const auto text = StringCell(*result.frame.columns[column], row);
      text_ += text ? Field(*text) : missing;
    } else {
      text_ += NumberCell(result, row, column, /*iso_dates=*/true).value_or(missing);
    }
  }

  std::string Field(std::string_view text) const {
    return CsvText(on_terminal_ ? ForTerminal(text) : text);
  }

  bool on_terminal_ = isatty(fileno(out_)) != 0;
};

// Columns are as wide as the rows so far have needed, up to a point.
class TablePrinter final : public TextPrinter {
  using TextPrinter::TextPrinter;

  static constexpr size_t kWidestPadding = 60;

  void Begin(const Result& result, size_t rows) override {
    schema_ = result.schema;
    widths_.resize(schema_.size());
    for (size_t column = 0; column < widths_.size(); ++column) {
      size_t width = DisplayWidth(ForTerminal(schema_.names()[column]));
      for (size_t row = 0; row < rows; ++row)
        width = std::max(width, DisplayWidth(Cell(result, row, column)));
      widths_[column] = std::max(widths_[column], std::min(width, kWidestPadding));
    }
    if (rows > 0) AppendHeading();
  }

  absl::Status Finish() override {
    AppendHeading();
    return Write();
  }

  void AppendHeading() {
    if (std::exchange(has_heading_, true) || widths_.empty()) return;
    for (size_t column = 0; column < widths_.size(); ++column)
      AppendPadded(ForTerminal(schema_.names()[column]), column);
    EndRow();
    for (size_t column = 0; column < widths_.size(); ++column)
      AppendPadded(std::string(widths_[column], '-'), column);
    EndRow();
  }

  void AppendCell(const Result& result, size_t row, size_t column) override {
    AppendPadded(Cell(result, row, column), column);
  }

  void AppendPadded(const std::string& cell, size_t column) {
    const std::string padding(widths_[column] - std::min(widths_[column], DisplayWidth(cell)), ' ');
    const bool to_right = schema_.types()[column] == Type::kNumber;
    const bool last = column + 1 == widths_.size();
    absl::StrAppend(&text_, column > 0 ? "  " : "", to_right ? padding : "", cell,
                    to_right || last ? "" : padding);
  }

  // Twelve digits hide the noise of adding decimal fractions.
  static std::string Cell(const Result& result, size_t row, size_t column) {
    const Column& values = *result.frame.columns[column];
    if (values.is_string()) return ForTerminal(StringCell(values, row).value_or("null"));
    const double number = values.numbers[row];
    const bool fractional = result.schema.types()[column] == Type::kNumber &&
                            std::abs(number) < 1e11 && number != std::floor(number);
    return fractional ? absl::StrFormat("%.12g", number)
                      : NumberCell(result, row, column, /*iso_dates=*/true).value_or("null");
  }

  Schema schema_;
  std::vector<size_t> widths_;
  bool has_heading_ = false;
};

}  // namespace

std::unique_ptr<Printer> Printer::Create(std::string_view format, std::FILE* out) {
  if (format == "table") return std::make_unique<TablePrinter>(out);
  if (format == "csv") return std::make_unique<CsvPrinter>(out);
  return std::make_unique<JsonPrinter>(out);
}

}  // namespace millrace

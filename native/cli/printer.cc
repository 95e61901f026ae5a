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
#include "core/encode/text_encoder.h"
#include "native/io/terminal_text.h"

namespace millrace {
namespace {

absl::Status WriteAll(std::FILE* out, const Messages& parts) {
  const auto written = [&](const std::string& part) {
    return std::fwrite(part.data(), 1, part.size(), out) == part.size();
  };
  if (std::ranges::all_of(parts, written) && std::fflush(out) == 0) return absl::OkStatus();
  return errno == EPIPE
             ? Closed("the output was closed")
             : BadInput("cannot write the output: ", std::generic_category().message(errno));
}

std::string CsvFieldForTerminal(std::string_view text) { return InertCsvField(ForTerminal(text)); }

class EncodingPrinter final : public Printer {
 public:
  EncodingPrinter(std::string_view format, std::FILE* out) : format_(format), out_(out) {}

  absl::Status Print(const Result& result, size_t rows) override {
    MR_RETURN_IF_ERROR(Begin(result.schema));
    MR_RETURN_IF_ERROR(encoder_->Check(result.frame));
    for (size_t row = 0; row < rows;) {
      Messages parts;
      row += encoder_->WriteSome(result.frame, row, rows, parts);
      MR_RETURN_IF_ERROR(WriteAll(out_, parts));
    }
    return absl::OkStatus();
  }

  absl::Status Finish() override {
    // Even no input at all gives a stream that Arrow's readers can open.
    if (format_ == "arrow") MR_RETURN_IF_ERROR(Begin(Schema()));
    Messages parts;
    if (encoder_ != nullptr) encoder_->End(parts);
    return WriteAll(out_, parts);
  }

 private:
  absl::Status Begin(const Schema& schema) {
    if (encoder_ != nullptr) return absl::OkStatus();
    if (format_ == "csv") {
      encoder_ =
          CreateCsvEncoder(schema, isatty(fileno(out_)) != 0 ? CsvFieldForTerminal : InertCsvField);
    } else {
      encoder_ =
          format_ == "ndjson"
              ? CreateJsonEncoder(schema)
              : Encoder::Create(format_ == "arrow" ? Format::kArrow : Format::kVectro, schema);
    }
    Messages parts;
    encoder_->Begin(parts);
    return WriteAll(out_, parts);
  }

  std::string format_;
  std::FILE* out_;
  std::unique_ptr<Encoder> encoder_;
};

// Columns are as wide as the rows so far have needed, up to a point.
class TablePrinter final : public Printer {
 public:
  explicit TablePrinter(std::FILE* out) : out_(out) {}

  absl::Status Print(const Result& result, size_t rows) override {
    Widen(result, rows);
    if (rows > 0) AppendHeading();
    for (size_t row = 0; row < rows; ++row) {
      AppendRow([&](size_t column) { return Cell(result, row, column); });
      if (text_.size() >= kDecodeBytes) MR_RETURN_IF_ERROR(Write());
    }
    return Write();
  }

  absl::Status Finish() override {
    AppendHeading();
    return Write();
  }

 private:
  static constexpr size_t kWidestPadding = 60;

  absl::Status Write() { return WriteAll(out_, {std::exchange(text_, "")}); }

  void Widen(const Result& result, size_t rows) {
    schema_ = result.schema;
    widths_.resize(schema_.size());
    for (size_t column = 0; column < widths_.size(); ++column) {
      size_t width = DisplayWidth(ForTerminal(schema_.names()[column]));
      for (size_t row = 0; row < rows; ++row)
        width = std::max(width, DisplayWidth(Cell(result, row, column)));
      widths_[column] = std::max(widths_[column], std::min(width, kWidestPadding));
    }
  }

  void AppendHeading() {
    if (std::exchange(has_heading_, true) || widths_.empty()) return;
    AppendRow([&](size_t column) { return ForTerminal(schema_.names()[column]); });
    AppendRow([&](size_t column) { return std::string(widths_[column], '-'); });
  }

  template <typename CellAt>
  void AppendRow(CellAt cell_at) {
    for (size_t column = 0; column < widths_.size(); ++column) {
      const std::string cell = cell_at(column);
      const std::string padding(widths_[column] - std::min(widths_[column], DisplayWidth(cell)),
                                ' ');
      const bool to_right = schema_.types()[column] == Type::kNumber;
      const bool last = column + 1 == widths_.size();
      absl::StrAppend(&text_, column > 0 ? "  " : "", to_right ? padding : "", cell,
                      to_right || last ? "" : padding);
    }
    text_ += '\n';
  }

  // Twelve digits hide the noise of adding decimal fractions.
  static std::string Cell(const Result& result, size_t row, size_t column) {
    const Column& values = *result.frame.columns[column];
    if (!values.Has(row)) return "null";
    if (values.is_string()) return ForTerminal(values.Text(row));
    const double number = values.numbers[row];
    const Type type = result.schema.types()[column];
    const bool fractional =
        type == Type::kNumber && std::abs(number) < 1e11 && number != std::floor(number);
    return fractional ? absl::StrFormat("%.12g", number) : FormatValue(number, type);
  }

  std::FILE* out_;
  std::string text_;
  Schema schema_;
  std::vector<size_t> widths_;
  bool has_heading_ = false;
};

}  // namespace

std::unique_ptr<Printer> Printer::Create(std::string_view format, std::FILE* out) {
  if (format == "table") return std::make_unique<TablePrinter>(out);
  return std::make_unique<EncodingPrinter>(format, out);
}

}  // namespace millrace

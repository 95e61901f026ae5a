#include "native/cli/output/printer.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "core/base/text/text.h"
#include "core/formats/common/output/encoder.h"
#include "native/base/terminal_text.h"
#include "native/cli/output/table_layout.h"

namespace millrace {
namespace {

class EncodingPrinter final : public Printer {
 public:
  EncodingPrinter(const Format& format, std::FILE* out, bool keeps_formulas)
      : format_(format), out_(out), keeps_formulas_(keeps_formulas) {}

  bool has_fixed_columns() const override { return format_.tabular || format_.binary; }

  // Until there is a row, the columns can still change freely.
  absl::Status Print(const Result& result, size_t rows) override {
    if (encoder_ == nullptr) schema_ = result.schema;
    if (rows == 0) return absl::OkStatus();
    MR_RETURN_IF_ERROR(Begin());
    if (result.schema.names() != schema_.names() || result.schema.types() != schema_.types()) {
      if (has_fixed_columns())
        MR_RETURN_IF_ERROR(CheckSameColumns(schema_, result.schema, format_.binary));
      schema_ = result.schema;
      MakeEncoder();
    }
    MR_RETURN_IF_ERROR(encoder_->Check(result.frame));
    for (size_t row = 0; row < rows;) {
      Messages parts;
      row += encoder_->WriteSome(result.frame, row, rows, parts);
      MR_RETURN_IF_ERROR(WriteAll(out_, parts));
    }
    return absl::OkStatus();
  }

  absl::Status Finish() override {
    if (format_.needs_schema || schema_.size() > 0) MR_RETURN_IF_ERROR(Begin());
    Messages parts;
    if (encoder_ != nullptr) encoder_->End(parts);
    return WriteAll(out_, parts);
  }

 private:
  void MakeEncoder() {
    encoder_ = Encoder::Create(format_, schema_,
                               {.disarms_formulas = !keeps_formulas_,
                                .escape = isatty(fileno(out_)) != 0 ? ForTerminal : nullptr});
  }

  absl::Status Begin() {
    if (encoder_ != nullptr) return absl::OkStatus();
    MakeEncoder();
    Messages parts;
    encoder_->Begin(parts);
    return WriteAll(out_, parts);
  }

  const Format& format_;
  std::FILE* out_;
  bool keeps_formulas_;
  Schema schema_;
  std::unique_ptr<Encoder> encoder_;
};

class TablePrinter final : public Printer {
 public:
  explicit TablePrinter(std::FILE* out) : out_(out) {}

  bool has_fixed_columns() const override { return false; }

  // New columns get a new heading.
  absl::Status Print(const Result& result, size_t rows) override {
    if (result.schema.names() != schema_.names() || result.schema.types() != schema_.types()) {
      schema_ = result.schema;
      layout_ = TableLayout(kDigits);
      if (std::exchange(has_heading_, false)) text_ += '\n';
    }
    layout_.Widen(result, rows);
    if (rows > 0) AppendHeading();
    for (size_t row = 0; row < rows; ++row) {
      absl::StrAppend(&text_, layout_.Row(result, row), "\n");
      if (text_.size() >= kDecodeBytes) MR_RETURN_IF_ERROR(Write());
    }
    return Write();
  }

  absl::Status Finish() override {
    AppendHeading();
    return Write();
  }

 private:
  static constexpr int kDigits = 12;  // That many hide the noise of adding decimal fractions.

  absl::Status Write() { return WriteAll(out_, {std::exchange(text_, "")}); }

  void AppendHeading() {
    if (std::exchange(has_heading_, true) || layout_.width() == 0) return;
    absl::StrAppend(&text_, layout_.Heading(), "\n", layout_.Rule(), "\n");
  }

  std::FILE* out_;
  std::string text_;
  Schema schema_;
  TableLayout layout_{kDigits};
  bool has_heading_ = false;
};

}  // namespace

absl::Status WriteAll(std::FILE* out, const std::vector<std::string>& parts) {
  const auto written = [&](const std::string& part) {
    return std::fwrite(part.data(), 1, part.size(), out) == part.size();
  };
  if (std::ranges::all_of(parts, written) && std::fflush(out) == 0) return absl::OkStatus();
  return errno == EPIPE
             ? Closed("the output was closed")
             : BadInput("cannot write the output: ", std::generic_category().message(errno));
}

absl::Status CheckSameColumns(const Schema& earlier, const Schema& later, bool minds_types) {
  for (size_t i = 0; i < later.size(); ++i) {
    const std::string& name = later.names()[i];
    const std::optional<size_t> known = earlier.Find(name);
    if (known != i) {
      return BadInput("the field ", Quoted(name),
                      " came after the output's columns were written; "
                      "name them all with --select, or use --output ndjson");
    }
    const Type was = earlier.types()[i];
    const Type is = later.types()[i];
    if (minds_types && was != is && !(IsString(was) && IsString(is))) {
      return BadInput("the field ", Quoted(name), " became ", TypeName(is),
                      " after the output's columns were written; declare it with --column");
    }
  }
  return earlier.size() == later.size()
             ? absl::OkStatus()
             : BadInput("the input's columns have changed; name them with --select");
}

std::unique_ptr<Printer> Printer::Create(std::string_view format, std::FILE* out,
                                         bool keeps_formulas) {
  if (format == "table") return std::make_unique<TablePrinter>(out);
  return std::make_unique<EncodingPrinter>(*Format::Find(format), out, keeps_formulas);
}

}  // namespace millrace
